"""Ranking starts from the r·V that a worker has cached, and adds the events since."""

import msgspec
import numpy as np
import pytest

from eigenlink.operations.cache_entries import cached_user, encode
from eigenlink.storage.caches import CacheEntry
from tests.support.traffic import page


def scores(api, **query):
    answer = api.get("/v1/recommendations", user="ann", item=page("birds", 1), n=60, **query)
    return {link["item"]: link["score"] for link in answer["items"]}


@pytest.fixture
def api_with_ann(fitted):
    fitted.visit("ann", page("jazz", 0), page("jazz", 1), page("chess", 0))
    fitted.fold_in()
    return fitted


def test_the_cached_embedding_is_what_ranking_reads(api_with_ann):
    site, honest = api_with_ann.site, scores(api_with_ann)
    cached = cached_user(site, site.refresh("ann").cached_user)
    opposite = msgspec.structs.replace(cached, vector=(-cached.embedding.vector).tobytes())
    site.store.caches.write([CacheEntry("ann", cached.revision, "folded", encode(opposite))])
    assert scores(api_with_ann) != pytest.approx(honest, abs=1e-4)
    api_with_ann.visit("ann", page("bread", 0))
    from_the_opposite = scores(api_with_ann)
    api_with_ann.fold_in()
    assert from_the_opposite != pytest.approx(scores(api_with_ann), abs=1e-4)


@pytest.mark.parametrize(
    "event",
    [
        {"item": page("bread", 3)},
        {"item": page("jazz", 0)},
        {"item": page("jazz", 0), "type": "dislike"},
        {"item": page("chess", 0), "rating": 5},
        {"item": "newer than the model"},
    ],
)
def test_adding_the_events_since_equals_folding_in_from_scratch(api_with_ann, event):
    api_with_ann.record([{"user": "ann"} | event])
    site, from_the_cache = api_with_ann.site, scores(api_with_ann)
    assert np.any(cached_user(site, site.refresh("ann").cached_user).embedding.vector)
    site.store.keyspace.write(("DEL", "folded"))
    assert from_the_cache == pytest.approx(scores(api_with_ann), abs=2e-6)
