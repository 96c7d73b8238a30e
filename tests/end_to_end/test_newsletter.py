"""A list for every user, and paging through the users."""

import csv
import io
import json
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import shop
from tests.support.processes import run


def recommend_all(api, redis_url, *options):
    done = run("recommend", "--all", "--site", api.name, *options, env={"REDIS_URL": redis_url})
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("users", [5, 700])
def test_pages_of_users_hold_each_once(api, users):
    api.record([{"user": f"ü{n}", "item": "a", "time": 1_700_000_000} for n in range(users)])
    pages = [api.get("/v1/users", n=3 if users == 5 else 64)]
    while pages[-1]["next"]:
        pages.append(api.get("/v1/users", n=len(pages[0]["users"]), cursor=pages[-1]["next"]))
    found = [each for page in pages for each in page["users"]]
    assert sorted(each["user"] for each in found) == sorted(f"ü{n}" for n in range(users))
    assert len(pages) == {5: 2, 700: 11}[users]
    assert (found[0]["events"], found[0]["last_seen"]) == (1, 1_700_000_000)
    assert api.request("GET", "/v1/users", cursor="-1.zz").status == 400


def test_every_active_user_gets_a_list_whose_clicks_count_for_thirty_days(
    api, redis_url, monkeypatch
):
    api.put(*shop.products())
    api.record([*shop.traffic(40), {"user": "=idle", "item": "wax-Acme-0", "time": "2020-01-01"}])
    api.refit()
    api.call("PUT", "/v1/placements", {"name": "weekly", "n": 3, "filter": "price < 25"})
    rows = list(csv.DictReader(io.StringIO(recommend_all(api, redis_url))))
    assert (len(rows), {row["price"] for row in rows}) == (410, {"10", "20", "30", "40"})
    assert "'=idle" in {row["user"] for row in rows}
    lines = recommend_all(api, redis_url, "--json", "--placement", "weekly", "--active-days", "30")
    letters = {letter["user"]: letter for letter in map(json.loads, lines.splitlines())}
    assert len(letters) == 40
    links = letters["u1"]["items"]
    assert [link["item"] for link in links] == api.links(user="u1", placement="weekly")
    url = links[0]["url"]
    assert parse_qs(urlsplit(url).query) == {"eigenlink_list": [letters["u1"]["list"]]}

    real = time.time
    for days, user in (29, "u1"), (31, "u2"):
        with monkeypatch.context() as later:
            later.setattr(time, "time", lambda days=days: real() + days * 86_400)
            api.record([{"user": "reader", "item": url, "list": letters[user]["list"]}])
            api.flush()
    assert api.events_of("reader")[0]["item"] == links[0]["item"]
    weekly = next(row for row in api.get("/v1/stats")["placements"] if row["placement"] == "weekly")
    assert (weekly["shown"], weekly["clicked"]) == (41, 1)


def test_many_users_are_shared_among_processes(api, redis_url):
    api.record([{"user": n, "item": f"i{n % 7}"} for n in range(4100)])
    letters = map(json.loads, recommend_all(api, redis_url, "--json", "-n", "2").splitlines())
    assert sorted((int(each["user"]), len(each["items"])) for each in letters) == [
        (n, 2) for n in range(4100)
    ]
