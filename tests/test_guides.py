"""The guides for a shop and for a publisher."""

import csv
import time

import pytest

from tests.support.guides import answers_in, follow, needs_shell_tools

pytestmark = needs_shell_tools


def lists_in(output):
    return [[link["item"] for link in each["items"]] for each in answers_in(output, "items")]


def test_the_guide_for_a_shop(tmp_path):
    orders = [("boot-41", "socks", "wax"), ("boot-42", "wax", "socks"), ("tent", "stove", "sandal")]
    rows = (
        f"buyer-{number},{item},purchase,{number},10,{1_700_000_000 + 3600 * number}\n"
        for number in range(60)
        for item in orders[number % 3]
    )
    (tmp_path / "orders.csv").write_text("user,item,type,order,value,time\n" + "".join(rows))

    output = follow("guides/shop.md", tmp_path)

    together, cheaper, for_cart, promoted, sold_out = lists_in(output)
    assert sorted(together) == ["socks", "wax"]
    assert sorted(cheaper) == ["runner", "sandal"]
    assert for_cart == ["sandal"]  # the stove is out of stock
    assert promoted[0] == "tent"
    assert sorted(sold_out) == ["sandal", "socks", "wax"]
    stats = answers_in(output, "shown")[0]
    assert (stats["purchases"], stats["value"]) == (1, 24)


@pytest.mark.trial
def test_the_guide_for_a_publisher(tmp_path):
    pages = ["/en/derby", "/en/budget", "/en/mayor", "/de/wahl"]
    rows = (
        f"reader-{number},{page},{int(time.time()) - 600 + number}\n"
        for number in range(12)
        for page in (pages[number % 4], pages[0])
    )
    (tmp_path / "visits.csv").write_text("user,item,time\n" + "".join(rows))

    output = follow("guides/publisher.md", tmp_path)

    related, most_read, front = (
        [item.removeprefix("https://news.example.org") for item in items]
        for items in lists_in(output)
    )
    assert (related, most_read, front) == (["/en/mayor"], ["/en/derby"], ["/en/derby", "/en/offer"])
    letters = list(csv.DictReader((tmp_path / "letters.csv").read_text().splitlines()))
    assert len({row["user"] for row in letters}) == 13
    assert all("/en/" in row["url"] and "?eigenlink_list=" in row["url"] for row in letters)
