"""What each release wrote opens whole in this one. `make_fixture` made the files."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from eigenlink import Recommender
from eigenlink.operations.sites import settle_default_key
from eigenlink.runtime.service import deployment
from tests.support.clients import LocalClient, api_process, wait_for
from tests.support.processes import KEY, Served, run
from tests.support.traffic import page, topic_of
from tests.upgrades.make_fixture import EVENTS

RELEASES = sorted(Path(__file__).parent.glob("format-*"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@contextmanager
def without_workers(data_dir):
    with deployment(data_dir) as where:
        settle_default_key(where.sites, KEY)
        yield LocalClient(api_process(where.sites), KEY, where.sites, "default")


def assert_is_whole(api):
    assert (api.status()["events"], api.status()["users"]) == (len(EVENTS) + 1, 80)
    held = [(event["item"], event["rating"]) for event in api.events_of("u1")]
    assert held == [(e["item"], e.get("rating")) for e in EVENTS if e["user"] == "u1"]
    assert api.get("/v1/items", item=page("jazz", 0))["title"] == "Bebop"


def assert_lists_make_sense(api):
    answer = api.get("/v1/recommendations", history=[page("chess", n) for n in range(3)])
    topics = [topic_of(link["item"]) for link in answer["items"]]
    assert (answer["source"], len(topics)) == ("personal", 10)
    assert "chess" in topics[:3]  # not always first, since the latest users rate every topic
    assert len(api.links(user="u0")) == 10
    assert (
        api.get("/v1/predictions", user="u1", item=page("chess", 7))["items"][0]["source"]
        == "personal"
    )
    assert api.status()["problem"] is None


def test_a_data_folder_serves_at_once_and_is_fitted_again_by_itself(release, tmp_path):
    shutil.unpack_archive(release / "data.tar.gz", tmp_path, filter="data")
    with without_workers(tmp_path) as api:
        assert_is_whole(api)
        assert_lists_make_sense(api)
        old = api.status()["model"]
    with Served(tmp_path) as served:
        assert not served.api.get("/v1/settings")["auto_refit"]
        wait_for(lambda: served.api.get("/v1/recommendations")["model"] != old)
        assert_lists_make_sense(served.api)
        assert served.api.request("POST", "/v1/models/rollback").status == 409


@pytest.mark.parametrize("command", ["restore site.backup", "import export.jsonl.gz"])
def test_a_backup_and_an_export_open(release, command, tmp_path):
    verb, name = command.split()
    done = run(verb, release / name, "--data-dir", tmp_path, env={"EIGENLINK_SECRET_KEY": KEY})
    assert done.returncode == 0, done.stderr
    with without_workers(tmp_path) as api:
        assert_is_whole(api)
        assert_lists_make_sense(api)


def test_a_saved_recommender_loads(release):
    loaded = Recommender.load(release / "library.model")
    columns = {name: [event.get(name) for event in EVENTS] for name in ("user", "item", "rating")}
    fitted = Recommender.fit(columns)
    assert loaded.recommend("u1") == fitted.recommend("u1")
    assert loaded.predict("u1", [page("chess", 7)]) == fitted.predict("u1", [page("chess", 7)])
