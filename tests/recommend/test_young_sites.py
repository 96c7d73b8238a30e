"""Lists on a site that has listed its pages, from no traffic to much."""

from dataclasses import replace

import numpy as np
import pytest

from eigenlink.domain.times import now
from eigenlink.models.content import Content, ContentModel, Document
from eigenlink.models.ranker import Ranker
from eigenlink.recommend.explore import MOST_LISTS
from tests.models.planted import TOPIC, TOPICS, browsing, log_of
from tests.recommend.sites import items, ranked, snapshot_of

PAGES = TOPIC * TOPICS
NO_TRAFFIC = log_of([], [], n_items=PAGES)


def document(item):
    words = np.random.default_rng(item).integers(30, size=25)
    return Document(f"Page p{item}", " ".join(f"t{item // TOPIC}w{word} and" for word in words))


DOCUMENTS = [document(item) for item in range(PAGES)]


def site_of(log, documents=DOCUMENTS, blank=0):
    """After the items that have documents come `blank` listed ones with no words."""
    log, content = (
        replace(log, n_items=len(documents) + blank),
        Content(ContentModel.fit(documents)),
    )
    entries = {n: {"listed": now(), "has_text": n < len(documents)} for n in range(log.n_items)}
    return snapshot_of(log, Ranker.fit(log, content=content), entries, content)


def share_in_topic(site, **fields):
    lists = np.array([items(site, item=item, n=5, **fields) for item in range(PAGES)])
    return np.mean(lists // TOPIC == np.arange(PAGES)[:, None] // TOPIC)


@pytest.mark.parametrize("kind", ["recommended", "similar"])
@pytest.mark.parametrize("visitors", [[], range(10), [0] * 10, [0, 1, 2, 3, 4] * 2], ids=str)
def test_ten_visits_to_random_pages_leave_the_related_links(kind, visitors):
    opened = np.random.default_rng(0).choice(PAGES, len(visitors), replace=False)
    log = log_of(visitors, opened, times=1e9 + np.arange(len(visitors)))
    assert share_in_topic(site_of(log), kind=kind) > 0.9


def test_a_page_that_a_text_names_is_among_its_links():
    text = "Tapirs live in forests. " + DOCUMENTS[0].text
    site = site_of(NO_TRAFFIC, [Document("Page", text), *DOCUMENTS[1:], Document("Tapirs", "Shy")])
    assert PAGES in items(site, item=0)
    assert PAGES not in items(site, item=1)


@pytest.mark.parametrize("kind", ["recommended", "similar"])
def test_shared_words_do_not_displace_strong_traffic(kind):
    misleading = [document(item % TOPICS * TOPIC + item // TOPICS) for item in range(PAGES)]
    assert share_in_topic(site_of(browsing(), misleading), kind=kind) > 0.95


@pytest.mark.parametrize("log", [NO_TRAFFIC, browsing(100)], ids=["no traffic", "some"])
def test_a_page_listed_after_the_fit_is_ranked_by_its_words(log):
    site = site_of(log, blank=1)
    site.content.put(PAGES, *site.content.model.describe([Document("New", DOCUMENTS[45].text)]))
    site.catalogue.has_words[PAGES] = True
    assert set(np.array(items(site, item=PAGES, n=3)) // TOPIC) == {2}
    assert PAGES in items(site, item=45, n=20)
    assert PAGES not in items(site, item=5, n=9, kind="similar")


def test_reasons_and_diversity_work_with_no_traffic():
    site = site_of(NO_TRAFFIC)
    found = ranked(site, [3, 44], n=30, explain=True)
    reasons = dict(zip(found.items, found.because, strict=True))
    assert all(reasons[item][0] // TOPIC == item // TOPIC for item in found.items[:10])
    plain, varied = (np.array(items(site, [44], diversity=amount)) // TOPIC for amount in (0, 1))
    assert len(set(varied)) >= 3 > len(set(plain))


def test_a_new_item_with_no_words_gets_a_small_share_of_last_places():
    site = site_of(browsing(), blank=1)
    lists = np.array([items(site, [n % PAGES], seed=n) for n in range(600)])
    assert not (lists[:, :-1] == PAGES).any()
    assert MOST_LISTS / 2 < np.mean(lists[:, -1] == PAGES) < MOST_LISTS * 1.5
    site.counts.visitors[PAGES] = 3
    assert all(PAGES not in items(site, [n % PAGES], seed=n) for n in range(100))
