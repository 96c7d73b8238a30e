"""The stream of interactions, which keeps every process's live counts current."""

import random
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.models.popularity.interactions import INTERACTION, first_interactions
from eigenlink.replica import Sites
from eigenlink.replica.site_log import read_site_log
from eigenlink.runtime.service import deployment
from eigenlink.storage.histories import Histories
from tests.support.clients import wait_for

events = st.fixed_dictionaries(
    {"user": st.sampled_from("ab"), "item": st.sampled_from("stuvwxyz")},
    optional={"type": st.sampled_from(["bookmark", "dislike"])},
)


def stream_of(site):
    return np.frombuffer(b"".join(site.store.caches.read(0).stream), INTERACTION)


@settings(max_examples=40)
@given(batches=st.lists(st.lists(events, min_size=1, max_size=8), min_size=1, max_size=5))
def test_the_script_makes_the_interactions_that_a_refit_does(new_site, batches):
    api = new_site()
    for batch in batches:
        api.record(batch)
    assert (
        stream_of(api.site).tobytes() == first_interactions(read_site_log(api.site).log).tobytes()
    )


def visitors(site):
    site.refresh()
    return dict(zip(site.catalogue.ids, site.counts.visitors.tolist(), strict=False))


def newcomer(api):
    return Sites(api.sites.database, api.sites.cache).get(api.name)


def test_the_stream_keeps_interactions_until_a_checkpoint_holds_them(api):
    rng = random.Random(0)
    items = [str(rng.randrange(50)) for _ in range(50_000)]
    api.record([{"user": f"v{n}", "item": item} for n, item in enumerate(items)])
    assert visitors(newcomer(api)) == Counter(items)
    api.recount()
    api.visit("late", "7")
    assert len(stream_of(api.site)) < 50_000
    assert visitors(api.site) == visitors(newcomer(api)) == Counter([*items, "7"])


def test_with_no_worker_the_stream_is_capped_and_a_recount_makes_up_for_it(api):
    api.visit("first", "a")
    # As if a million interactions had come since.
    api.site.store.keyspace.write(("HINCRBY", "meta", "steps", 1_000_000))
    api.visit("second", "a")
    assert api.site.store.jobs.counters().stream_has_gap
    api.recount()
    assert visitors(newcomer(api)) == {"a": 2}


def test_an_erasure_during_a_refit_is_counted_once(api, monkeypatch):
    api.record([{"user": user, "item": "/a"} for user in "abcd"])
    scan = Histories.scan

    def erase_and_scan(histories):
        api.call("DELETE", "/v1/users", user="d")
        return scan(histories)

    monkeypatch.setattr(Histories, "scan", erase_and_scan)
    api.refit()
    assert api.get("/v1/items", item="/a")["visitors"] == 3


def test_a_worker_keeps_the_stream_short_through_a_burst_and_then_counts_it_all(served):
    served.api.configure(auto_refit=False)
    sent = 0
    with deployment(served.data_dir) as where:
        while not where.sites.get().store.jobs.counters().dropped_interactions:
            served.api.record([{"user": f"v{sent + n}", "item": "a"} for n in range(10_000)])
            sent += 10_000
    assert sent < 1_000_000
    wait_for(lambda: served.api.get("/v1/items", item="a")["visitors"] == sent)


def test_no_page_is_withheld_because_the_stream_dropped_its_visits(api):
    api.configure(max_age=1)
    api.site.store.jobs.promise_recount(60)
    api.record([{"user": f"v{n}", "item": page} for n in range(3) for page in ("/a", "/b")])
    api.call("DELETE", "/v1/events", user="v0", item="/b")
    api.record([{"user": f"w{n}", "item": "/busy"} for n in range(50_000)])
    assert api.site.store.jobs.counters().stream_has_gap
    assert api.links("popular") == ["/busy", "/a"]
    assert visitors(newcomer(api)) == {"/a": 3, "/b": 2, "/busy": 50_000}
