"""What a reading lists, and how it keeps that current."""

import gzip

import pytest

from tests.support.pages import Reply, articles, json_ld, page
from tests.support.public import anon

ALL = set(articles())


def causes(source):
    return {each["cause"]: each["count"] for each in source["causes"]}


def test_a_site_with_no_sitemap_is_read_by_its_links(owner, web):
    web.pages["/jazz/0"] = page("Jazz note 0", "saxophone", ["/deep", "/jazz/1#top", "/a.pdf"])
    web.home()
    web.pages |= {"/deep": page("Deep"), "/unlinked": page("Unlinked")}
    source = owner.add()
    assert owner.shown() == ALL | {"/deep"}
    assert (source["items"], source["error"], source["kind"]) == (13, None, "site")
    assert causes(source) == {"it matches exclude_patterns": 2}
    item = owner.item("/jazz/0")
    assert (item["title"], item["language"]) == ("Jazz note 0", "en")
    assert item["text"] == "Jazz note 0 saxophone more more more"
    assert item["links"][:2] == [f"{web.origin}/deep", f"{web.origin}/jazz/1"]
    assert not {"/login", "/a.pdf", "/unlinked"} & set(web.paths())
    assert web.downloads().count("/") == 1
    assert {each.headers["User-Agent"].partition("/")[0] for each in web.asked} == {"Eigenlink"}
    owner.api.refit()
    similar = owner.api.links("similar", item=f"{web.origin}/bread/0", n=3)
    assert all("/bread/" in link for link in similar)


def test_sitemaps_are_found_through_robots_txt_and_links_are_then_left_alone(owner, web):
    web.home()
    web.sitemap(["/jazz/0", "/bread/0"], at="/maps/a.xml")
    web.pages["/maps/a.xml.gz"] = Reply(gzip.compress(web.pages["/maps/a.xml"].body.encode()))
    web.pages["/maps/b.txt"] = f"{web.origin}/birds/0\r\n{web.origin}/birds/1\r\n"
    parts = (f"<sitemap><loc>{web.origin}/maps/{n}</loc></sitemap>" for n in ("a.xml.gz", "b.txt"))
    web.pages["/index.xml?a=1"] = f"<sitemapindex>{''.join(parts)}</sitemapindex>"
    web.pages["/robots.txt"] = (
        f"User-agent: *\nDisallow: /bread\nSitemap: {web.origin}/index.xml?a=1"
    )
    source = owner.add()
    assert owner.shown() == {"/jazz/0", "/birds/0", "/birds/1"}
    assert causes(source)["robots.txt disallows it"] == 1
    assert "/bread/0" not in web.paths()


@pytest.mark.parametrize("has_validators", [True, False])
def test_a_second_reading_downloads_no_page_again(owner, web, has_validators):
    web.has_validators = has_validators
    web.sitemap(ALL, dict.fromkeys(ALL, "2024-05-01"))
    owner.add()
    revision = owner.api.site.catalogue.revision
    assert owner.refresh()["items"] == 12
    assert set(web.downloads()) == (set() if has_validators else {"/", "/sitemap.xml"})
    assert owner.api.site.catalogue.revision == revision
    del web.pages["/jazz/0"]
    owner.refresh()
    assert owner.shown() == ALL - {"/jazz/0"}


def test_a_check_reads_only_what_a_sitemap_or_feed_says_is_new(owner, web):
    dates = dict.fromkeys(ALL, "2024-05-01")
    web.pages["/"] = page(
        "Home", head='<link rel="alternate" type="application/rss+xml" href="/feed.xml">'
    )
    web.sitemap(ALL, dates)
    web.feed(["/jazz/0"])
    owner.add()
    web.pages |= {"/new": page("New"), "/news": page("News"), "/jazz/1": page("Changed")}
    del web.pages["/birds/0"]
    web.sitemap([*ALL - {"/birds/0"}, "/new"], dates | {"/jazz/1": "2024-06-01"})
    web.feed(["/news"])
    owner.check()
    assert set(web.downloads()) == {"/sitemap.xml", "/feed.xml", "/new", "/news", "/jazz/1"}
    assert owner.shown() == ALL - {"/birds/0"} | {"/new", "/news"}
    assert owner.item("/jazz/1")["title"] == "Changed"
    news = owner.item("/news")
    assert (news["title"], news["tags"], news["published"]) == ("News", ["News"], 1714989600)


def test_a_page_that_is_named_before_it_is_there_is_asked_for_again(owner, web):
    web.sitemap([*ALL, "/soon"])
    owner.add()
    web.pages["/soon"] = page("Soon")
    owner.check()
    assert "/soon" in owner.shown()


def test_a_page_that_is_gone_redirected_or_noindex_leaves_and_can_come_back(owner, web):
    web.home()
    owner.add()
    for user in "abcd":
        owner.api.visit(user, *(web.origin + path for path in ALL))
    changed = {
        "/jazz/0": Reply("", 410),
        "/jazz/1": Reply("", 301, {"Location": "/moved"}),
        "/jazz/2": page("Hush", head='<meta name="robots" content="noindex">'),
        "/jazz/3": Reply(page("Hush"), 200, {"X-Robots-Tag": "noindex"}),
    }
    web.pages |= changed | {"/moved": page("Moved"), "/birds/0": Reply("", 500)}
    owner.refresh()
    assert owner.shown() == ALL - set(changed) | {"/moved"}
    assert owner.item("/jazz/2")["title"] is None
    web.pages |= articles()
    assert owner.refresh()["items"] == 13
    assert owner.shown() == ALL | {"/moved"}


@pytest.mark.parametrize(
    "outage",
    [
        lambda path: Reply("", 503),
        lambda path: Reply("", 404),
        lambda path: Reply("", 503, {"Retry-After": "3600"}),
        lambda path: page("Under repair"),
        lambda path: (
            page("Back soon") if path == "/soon" else Reply("", 302, {"Location": "/soon"})
        ),
        lambda path: page("Home") if path == "/" else Reply("", 404),
    ],
)
def test_a_site_that_is_down_removes_nothing(owner, web, outage):
    web.sitemap(ALL)
    owner.add()
    web.answer = outage
    assert owner.refresh()["error"]
    assert owner.shown() >= ALL
    assert owner.item("/jazz/0")["title"] == "Jazz note 0"


def test_nothing_leaves_with_a_feed_that_empties_or_moves_on(owner, web):
    web.feed(["/jazz/0", "/jazz/1"])
    assert owner.add("/feed.xml")["kind"] == "feed"
    for paths in [], ["/jazz/2"]:
        web.feed(paths)
        owner.refresh()
    assert owner.shown() == {"/jazz/0", "/jazz/1", "/jazz/2"}
    for user in "abc":  # a feed does not say which pages there are
        owner.api.visit(user, f"{web.origin}/birds/0")
    assert "/birds/0" in owner.shown()


def test_the_owners_edits_win(owner, web):
    api, at = owner.api, web.origin
    api.put({"item": f"{at}/jazz/0", "title": "Mine before"})
    api.visit("ann", f"{at}/jazz/3")
    api.put({"item": f"{at}/jazz/3", "hidden": True})
    web.sitemap(ALL)
    owner.add()
    api.put(
        {"item": f"{at}/jazz/1", "title": "Mine after", "language": None, "attributes": {"a": 1}}
    )
    api.call("DELETE", "/v1/items", item=f"{at}/jazz/2")
    web.pages |= {f"/jazz/{n}": page("Theirs", f"New words {n}") for n in range(4)}
    owner.refresh()
    before, after = owner.item("/jazz/0"), owner.item("/jazz/1")
    assert (before["title"], before["text"]) == ("Mine before", "Theirs New words 0")
    assert (after["title"], after["language"], after["attributes"]) == (
        "Mine after",
        None,
        {"a": 1},
    )
    assert owner.shown() == ALL - {"/jazz/2", "/jazz/3"}


def test_once_a_site_is_read_a_reported_page_is_neither_fetched_nor_shown(owner, web):
    web.home()
    web.pages["/geheim/4f9a"] = page("Your invoice")
    owner.add()
    secret, other = f"{web.origin}/geheim/4f9a", "https://other.example/a"
    for user in range(5):
        owner.api.visit(anon(user), secret, other)
    owner.refresh()
    assert "/geheim/4f9a" not in web.paths()
    assert owner.shown() == ALL | {other}
    assert "read to its end" in owner.item("/geheim/4f9a")["withheld"]
    owner.api.put({"item": secret})
    assert "/geheim/4f9a" in owner.shown()


def test_a_new_pattern_applies_at_once_to_what_was_read(owner, web):
    web.sitemap(ALL)
    owner.add()
    owner.api.configure(exclude_patterns=["/jazz"])
    assert not any("jazz" in path for path in owner.shown())
    owner.refresh()
    assert not any("jazz" in path for path in web.paths())
    owner.api.configure(exclude_patterns=["/"])
    owner.refresh()
    assert owner.shown() == ALL


def test_an_app_with_no_sitemap_keeps_the_visitor_rule_and_the_owner_is_told(owner, web):
    shell = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
    web.answer = lambda path: web.pages.get(path, shell) if path == "/sitemap.xml" else shell
    assert "no sitemap" in owner.add()["error"]
    for user in "abc":
        owner.api.visit(user, f"{web.origin}/route")
    assert owner.shown() == {"/route"}
    web.sitemap(["/one", "/two"])
    assert owner.refresh()["error"] is None
    assert owner.shown() == {"/one", "/two"}
    assert owner.item("/one")["title"] is None


def product(sku, price, stock="InStock", **more):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR", "availability": stock}
    return {"@type": "Product", "name": "Boot", "sku": sku, "offers": offer, **more}


def test_a_product_is_listed_by_its_sku_and_follows_its_page(owner, web):
    owner.api.visit("ann", f"{web.origin}/boot")
    web.pages["/boot"] = page("Boot", head=json_ld(**product("B-1", "49.90", brand="Acme")))
    web.sitemap([*ALL, "/boot"])
    owner.add()
    item = owner.item("/boot")
    assert (item["item"], item["url"]) == ("B-1", f"{web.origin}/boot")
    assert item["attributes"] == {"price": 49.9, "currency": "EUR", "brand": "Acme"}
    assert owner.api.events_of("ann")[0]["item"] == "B-1"
    owner.api.put({"item": "B-1", "attributes": {"_cost": 20}})
    web.pages["/boot"] = Reply("", 301, {"Location": "/new-boot"})
    web.pages["/new-boot"] = page("Boot", head=json_ld(**product("B-1", 39, "OutOfStock")))
    owner.refresh()
    item = owner.item("/new-boot")
    assert (item["item"], item["available"], item["listed"]) == ("B-1", False, True)
    assert item["attributes"] == {"price": 39, "currency": "EUR", "_cost": 20}


def test_a_product_feed_adds_changes_and_removes_but_not_when_empty(owner, web):
    def feed(*rows):
        lines = (
            f"{sku}\t{sku} boot\t{web.origin}/p/{sku}\t{price} EUR\tin stock" for sku, price in rows
        )
        text = "\n".join(["id\ttitle\tlink\tprice\tavailability", *lines])
        web.pages["/products"] = Reply(text, 200, {"Content-Type": "text/plain"})

    feed(("A", 10), ("B", 20), ("C", 30))
    assert owner.add("/products")["kind"] == "products"
    feed()
    owner.refresh()
    assert owner.shown() == {"A", "B", "C"}
    feed(("A", 11), ("B", 20))
    owner.check()
    assert owner.shown() == {"A", "B"}
    assert owner.item("/p/A")["attributes"]["price"] == 11
    assert set(web.paths()) == {"/products"}


def test_a_reading_that_is_cut_off_goes_on_where_it_stopped(owner, web):
    web.pages |= articles(40)
    web.home()
    owner.api.configure(sources=[web.origin])

    def die_after_some():
        if len(web.downloads()) > 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        owner.api.read_sources(on_step=die_after_some)
    assert 30 < len(owner.shown()) < 120
    assert owner.api.get("/v1/sources")["sources"][0]["waiting"] > 0
    assert owner.work()["items"] == 120
    assert len(web.downloads()) == len(set(web.downloads()))


def test_removing_a_source_takes_its_items_and_opens_the_site_again(owner, web):
    web.sitemap(ALL)
    owner.add()
    owner.api.put({"item": f"{web.origin}/jazz/0", "title": "Mine"})
    for user in "abc":
        owner.api.visit(user, f"{web.origin}/other")
    owner.api.configure(sources=[])
    owner.work()
    assert owner.shown() == {"/jazz/0", "/other"}
    keyspace = owner.api.site.store.keyspace
    assert not [key for keys in keyspace.key_pages() for key in keys if b":source" in key]


def test_a_site_without_its_books_still_finds_what_has_gone(owner, web):
    """As after a restore, or an import of an export."""
    web.sitemap(ALL)
    url = owner.add()["url"]
    owner.api.site.store.sources.of(url).destroy()
    del web.pages["/jazz/0"]
    web.sitemap(ALL - {"/jazz/0"})
    assert owner.work()["items"] == 11
    assert owner.shown() == ALL - {"/jazz/0"}


def test_an_address_with_a_path_is_read_within_that_folder(owner, web):
    web.pages["/jazz"] = Reply("", 301, {"Location": "/jazz/"})
    web.pages["/jazz/"] = page("Jazz", links=ALL)
    owner.add("/jazz")
    for user in "abc":
        owner.api.visit(user, f"{web.origin}/bread/0", f"{web.origin}/jazz/private")
    assert owner.shown() == {"/jazz/", "/jazz/0", "/jazz/1", "/jazz/2", "/jazz/3", "/bread/0"}
