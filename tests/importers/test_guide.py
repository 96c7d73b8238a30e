"""Runs the commands of docs/guides/access-log.md as they are written, but for the port."""

import random
from datetime import date

import pytest

from tests.importers.test_websites import GOOGLE, hit
from tests.support.guides import answers_in, follow, needs_shell_tools
from tests.support.traffic import TOPICS, page, topic_of


@pytest.fixture
def website(write):
    """Visitors keep to one topic. Each topic's page 4 is new, and /jazz/0 is gone."""
    rng = random.Random(0)
    lines = [
        hit(f"/{TOPICS[visitor % 4]}/{number}", second=second, client=f"192.0.2.{visitor}")
        for visitor in range(200)
        for second, number in enumerate(rng.sample(range(12), 5))
    ]
    write("".join(lines[:500]), "access.log.1.gz")
    write(
        "".join([*lines[500:], hit("/a.css"), hit("/jazz/0", 404, 59, agent=GOOGLE)]), "access.log"
    )
    for topic in TOPICS:
        for number in range(1, 12):
            day = date.today() if number == 4 else date(2025, 1, 1)
            html = f'<title>{topic} {number}</title><time datetime="{day}"></time>'
            write(html, f"public/{topic}/{number}/index.html")


@needs_shell_tools
@pytest.mark.trial
def test_the_guide_goes_from_a_log_to_filtered_lists(website, tmp_path):
    output = follow("guides/access-log.md", tmp_path)

    assert "an asset, not a page (line 501)" in output
    assert "Stored 1,000 new events and 44 items. Hid 1 missing or moved page." in output
    answers = [answer["items"] for answer in answers_in(output, "items")]
    similar, personal, tagged, recent, ranked, after_hiding = (
        [link["item"].rstrip("/") for link in links] for links in answers
    )
    assert [link["title"].split()[0] for link in answers[0]] == ["jazz"] * 3
    assert page("jazz", 0) not in similar
    assert list(map(topic_of, personal)) == ["chess"] * 3
    assert tagged == [page("chess", 1), page("jazz", 1)]
    assert recent[0] == page("chess", 4)
    assert [item[-2:] for item in recent] == ["/4"] * 3
    assert ranked == [page("chess", 3), page("bread", 3)]
    assert after_hiding == [page("jazz", 1)]
