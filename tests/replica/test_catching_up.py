"""After a large change, an API process catches up beside its requests, and not in one of them."""

import threading

import pytest

from eigenlink.models.content import ContentModel
from eigenlink.replica import backlog
from eigenlink.storage.caches import Caches
from tests.support.clients import LocalClient, api_process, wait_for
from tests.support.traffic import page


@pytest.fixture
def served_api(fitted, monkeypatch):
    """As in production, but a request has time for one step of a backlog."""
    monkeypatch.setattr(backlog, "BRIEF_WAIT_SECONDS", 0)
    return LocalClient(api_process(fitted.sites), fitted.key, fitted.sites, fitted.name)


def test_long_texts_are_embedded_outside_the_request(served_api, monkeypatch):
    in_request, describe = [], ContentModel.describe

    def counted(model, some):
        if threading.current_thread() is threading.main_thread():
            in_request.extend(some)
        return describe(model, some)

    monkeypatch.setattr(ContentModel, "describe", counted)
    filler = " ".join(f"word{n}" for n in range(600))
    served_api.put(*({"item": f"/{n}", "title": f"id{n}", "text": filler} for n in range(200)))
    assert len(served_api.links(user="u0", item=page("jazz", 0))) == 10
    wait_for(lambda: served_api.links("search", q="id199")[:1] == ["/199"])
    assert all(served_api.links("search", q=f"id{n}")[0] == f"/{n}" for n in range(0, 200, 7))
    assert 0 < len(in_request) < 5


def test_a_new_models_neighbours_are_loaded_outside_the_request(fitted, served_api, monkeypatch):
    in_request, embeddings_since = [], Caches.embeddings_since

    def counted(caches, placing):
        for place in embeddings_since(caches, placing):
            in_request.append(threading.current_thread() is threading.main_thread())
            yield place

    fitted.record([{"user": f"w{n}", "item": page("jazz", n % 7)} for n in range(3000)])
    fitted.refit()
    expected = fitted.get("/v1/neighbours", user="u1")
    monkeypatch.setattr(Caches, "embeddings_since", counted)
    wait_for(
        lambda: served_api.get("/v1/neighbours", user="u1") == expected and len(in_request) > 3000
    )
    assert sum(in_request) <= 500
