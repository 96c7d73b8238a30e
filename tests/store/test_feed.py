"""The feed of steps, which keeps every process's live counts current."""

import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.models.live import STEP, steps_of
from eigenlink.site import Sites

events = st.fixed_dictionaries(
    {"user": st.sampled_from("ab"), "item": st.sampled_from("stuvwxyz")},
    optional={"type": st.sampled_from(["bookmark", "dislike"])},
)


def feed_of(site):
    return np.frombuffer(b"".join(site.store.caches.look(0).feed), STEP)


@settings(max_examples=40)
@given(batches=st.lists(st.lists(events, min_size=1, max_size=8), min_size=1, max_size=5))
def test_the_script_makes_the_steps_that_a_refit_does(new_site, batches):
    api = new_site()
    for batch in batches:
        api.record(batch)
    assert feed_of(api.site).tobytes() == steps_of(api.site.read_log().log).tobytes()


def visitors(site):
    site.look()
    return dict(zip(site.catalogue.ids, site.live.visitors.tolist(), strict=False))


def test_the_feed_is_capped_and_a_recount_makes_up_for_what_it_dropped(api):
    rng = random.Random(0)
    items = [str(rng.randrange(50)) for _ in range(50_000)]
    api.record([{"user": f"v{n}", "item": item} for n, item in enumerate(items)])
    assert len(feed_of(api.site)) <= 32_768
    assert api.site.store.work.progress().feed_has_gap
    api.recount()
    api.visit("late", "7")
    expected = {item: items.count(item) + (item == "7") for item in set(items)}
    newcomer = Sites(api.sites.database, api.sites.cache).get(api.name)
    assert visitors(api.site) == visitors(newcomer) == expected
    api.recount()
    assert visitors(newcomer) == expected
