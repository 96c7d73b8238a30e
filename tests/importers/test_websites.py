"""Access logs, sitemaps and built HTML."""

import pytest

from eigenlink.importers import FileError

SITE = "https://example.org"
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
GOOGLE = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
NOON = 1768305600


def hit(path, status=200, second=0, client="192.0.2.1", agent=FIREFOX, method="GET", rest=""):
    request = f'"{method} {path} HTTP/1.1" {status} 512 "-" "{agent}"{rest}'
    return f"{client} - - [13/Jan/2026:13:00:{second:02} +0100] {request}\n"


def test_a_log_gives_peoples_successful_page_views(write, read):
    lines = [
        hit("/a?utm_source=x&id=1"),
        hit("/caf\\xC3\\xA9", 304, second=7, client="2001:db8::1"),
        hit("/site.CSS?v=2"),
        hit("/a", agent=GOOGLE),
        hit("/a", agent="-"),
        hit("/a", 500),
        hit("/a", 302),
        hit("/a", method="POST"),
        "\x16\x03\x01 noise\n",
        "other.example:443 " + hit("/a"),
        "www.example.org:443 " + hit("/b"),
    ]
    reading = read(write("".join(lines), "access.log.2.gz"), base_url=SITE)
    assert [event[1:] for event in reading.events] == [
        (f"{SITE}/a?id=1", "visit", 0, NOON),
        (f"{SITE}/caf%C3%A9", "visit", 0, NOON + 7),
        (f"{SITE}/b", "visit", 0, NOON),
    ]
    assert reading.events[0][0] == reading.events[2][0] != reading.events[1][0]
    assert reading.skipped == {
        "an asset, not a page": [3],
        "a bot": [4, 5],
        "not a successful view": [6],
        "a redirect": [7],
        "not a GET request": [8],
        "not in the common or combined log format": [9],
        "another site's request": [10],
    }


def test_a_visitors_id_depends_on_the_sites_secret(write, read):
    path = write(hit("/a"))
    one, again, other = (read(path, base_url=SITE, secret=s).events for s in (b"1", b"1", b"2"))
    assert one == again != other
    with pytest.raises(FileError, match="--base-url"):
        read(path)


def test_the_common_format_warns_that_bots_are_kept(write, read):
    reading = read(write(hit("/a").partition(' "-"')[0]), base_url=SITE)
    assert len(reading.events) == 1
    assert "no user agents" in reading.notes


def test_a_proxy_is_noticed_and_the_client_taken_from_another_field(write, read):
    path = write("".join(hit("/a", rest=f' "198.51.100.{n}, 192.0.2.9"') for n in range(60)))
    assert "one address makes 100%" in read(path, base_url=SITE).notes
    for field in (-1, 10):
        reading = read(path, base_url=SITE, client_field=field)
        assert (len({event[0] for event in reading.events}), reading.notes) == (60, "")


@pytest.mark.parametrize(
    ("answers", "is_gone"),
    [
        ([("/a", 200, FIREFOX), ("/a", 404, GOOGLE)], True),
        ([("/a", 200, FIREFOX), ("/a", 301, GOOGLE)], True),
        ([("/a?utm_source=x", 200, FIREFOX), ("/a", 410, FIREFOX)], True),
        ([("/a", 308, FIREFOX)], True),
        ([("/a", 404, FIREFOX), ("/a", 304, FIREFOX)], False),
        ([("/a", 200, FIREFOX), ("/a", 302, FIREFOX), ("/a", 503, FIREFOX)], False),
        ([("/a/", 200, FIREFOX), ("/a", 301, GOOGLE)], False),
        ([("/a/", 200, FIREFOX), ("/a/index.html", 404, FIREFOX)], False),
        ([("/a", 301, FIREFOX), ("/a", 200, FIREFOX), ("/a", 301, GOOGLE)], False),
    ],
)
def test_a_pages_latest_answer_says_whether_it_is_gone(answers, is_gone, write, read):
    logs = [
        write(hit(path, status, second, agent=agent), f"{second}.log")
        for second, (path, status, agent) in enumerate(answers)
    ]
    for order in (logs, logs[::-1]):
        assert read(*order, base_url=SITE).checker.gone_pages() == [f"{SITE}/a"] * is_gone


def test_a_sitemap_index_reads_the_sitemaps_beside_it(write, read):
    write(
        '\n<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" '
        f'xmlns:n="n" xmlns:i="i"><url><loc> {SITE}/a?x=1&amp;y=2 </loc>'
        "<lastmod>2026-01-13</lastmod><n:news><n:title>A</n:title></n:news>"
        f"<i:image><i:loc>{SITE}/a.png</i:loc></i:image></url>\n"
        f"<url><loc>{SITE}/login</loc></url></urlset>",
        "site/posts.xml.gz",
    )
    write(f"<urlset><url><loc>{SITE}/outside</loc></url></urlset>", "outside.xml")
    parts = (
        f"<sitemap><loc>{SITE}/{n}</loc></sitemap>" for n in ("posts.xml.gz", "../outside.xml")
    )
    index = write("<sitemapindex>\n" + "\n".join(parts) + "</sitemapindex>", "site/sitemap.xml")
    reading = read(index)
    (page,) = reading.items
    assert page.pop("published").startswith("2026-01-13")
    assert page == {"item": f"{SITE}/a?x=1&y=2", "title": "A", "image": f"{SITE}/a.png"}
    assert reading.skipped == {
        f"'{SITE}/../outside.xml' is not beside the index: download it": [3],
        "matches the site's exclude_patterns": ["posts.xml.gz:3"],
    }


def test_a_cut_off_sitemap_is_refused(write, read):
    with pytest.raises(FileError, match="not well-formed"):
        read(write(f"<urlset><url><loc>{SITE}/a</loc></url><url>"))


def test_built_html_gives_titles_text_and_dates(write, read, tmp_path):
    page = (
        '<meta charset="windows-1251"><title>Гранты</title><meta name="Keywords" content="a, b">'
        '<meta property="og:image" content="cover.png"><nav>Menu</nav><script>code()</script>'
        '<h1>One</h1><p>t<b>w</b>o</p><time datetime="2026-01-13">today</time><footer>Foot</footer>'
    )
    write(page.encode("cp1251"), "my grants/index.html")
    write(f'<link rel="canonical" href="{SITE}/jobs"><h1>Jobs</h1>', "jobs.html")
    write('<meta name="robots" content="NOINDEX">', "draft.html")
    write('<meta http-equiv="Refresh" content="0; url=/jobs">', "old.html")
    for name in ("index.html", "404.html", "site.css"):
        write("<p>Text", name)
    reading = read(tmp_path, base_url=SITE)
    assert reading.items[1].pop("published").startswith("2026-01-13")
    assert reading.items == [
        {"item": f"{SITE}/jobs", "title": "Jobs", "text": "Jobs"},
        {
            "item": f"{SITE}/my%20grants/",
            "title": "Гранты",
            "text": "One two today",
            "image": f"{SITE}/my%20grants/cover.png",
            "tags": ["a", "b"],
        },
    ]
    assert sorted(reading.skipped.values()) == [
        [name] for name in ("404.html", "draft.html", "index.html", "old.html")
    ]


def test_a_link_directory_gives_its_outbound_links(write, read, tmp_path):
    link = '<li><a href="https://fund.example/">Fund</a>: money for research'
    write(
        f'<h2>Grants</h2><ul>{link}<li><a href="/own">Own</a><a href="mailto:a@b">@</a>', "a.html"
    )
    write(f'<h2>Science</h2>{link}<footer><a href="https://host.example/">Host</a>', "b.html")
    assert read(tmp_path, base_url=SITE, links=True).items == [
        {
            "item": "https://fund.example/",
            "title": "Fund",
            "text": "Fund: money for research",
            "tags": ["Grants", "Science"],
        }
    ]


@pytest.mark.parametrize(
    ("contents", "is_listed"),
    [
        (["none"], False),
        (["noarchive, NONE"], False),
        (["max-image-preview:large", "noindex"], False),
        (["index", "nofollow none"], False),
        (["max-image-preview:none"], True),
        (["follow, max-image-preview: none"], True),
    ],
)
def test_every_robots_tag_counts(contents, is_listed, write, read):
    tags = "".join(f'<meta name="Robots" content="{content}">' for content in contents)
    reading = read(write(f"<title>A</title>{tags}", "site/a.html").parent, base_url=SITE)
    assert bool(reading.items) == is_listed


@pytest.mark.parametrize("long", ["<!-- {} -->", '<url note="{}"><loc>/long</loc></url>'])
def test_a_sitemap_is_read_to_its_end_after_a_long_tag_or_comment(long, write, read):
    urls = [f"<url><loc>{SITE}/{n}</loc></url>\n" for n in range(5)]
    middle = long.format("x\n" * 5000).replace("/long", f"{SITE}/long")
    path = write(f"<urlset>\n{urls[0]}{middle}\n{''.join(urls[1:])}</urlset>", "sitemap.xml")
    assert {row["item"] for row in read(path).items} >= {f"{SITE}/{n}" for n in range(5)}


FEEDS = {
    "rss.xml": f"<rss><channel><item><title>Rye &amp; oats</title><link>{SITE}/rye</link>"
    "<description>&lt;p&gt;Café&lt;/p&gt;</description><category>Bread</category>"
    "<pubDate>Tue, 13 Jan 2026 01:00:00 +0100</pubDate></item></channel></rss>",
    "atom.xml": '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Rye &amp; oats</title>'
    f'<link href="{SITE}/rye"/><summary>Café</summary><category term="Bread"/>'
    "<published>2026-01-13T00:00:00Z</published>"
    "<updated>2026-02-02T00:00:00Z</updated></entry></feed>",
    "feed.json": '{\n"version": "https://jsonfeed.org/version/1.1", "items": ['
    '{"title": "Rye & oats",'
    f'"url": "{SITE}/rye", "content_html": "<p>Café</p>", "tags": ["Bread"],'
    '"date_published": "2026-01-13T00:00:00Z"}]}',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FEEDS)
def test_a_feed_gives_its_entries(write, read, name, encoding):
    (entry,) = read(write(FEEDS[name].encode(encoding), name)).items
    fields = {"title": "Rye & oats", "text": "Café", "tags": ["Bread"], "published": 1768262400}
    assert entry == {"item": f"{SITE}/rye"} | fields


def test_sitemaps_as_sites_really_write_them(write, read):
    write(f"{SITE}/a\r\n\r\n{SITE}/b,c\r\n", "pages.txt")
    dates = {"month": "2024-05", "never": "1970-01-01"}
    urls = (
        f"<url><loc>{SITE}/{n}</loc><lastmod>{date}</lastmod></url>" for n, date in dates.items()
    )
    write(f"\n  <?xml version='1.0'?><urlset>{''.join(urls)}</urlset>", "dated.xml")
    parts = (f"<sitemap><loc>{SITE}/{n}</loc></sitemap>" for n in ("pages.txt", "dated.xml?from=1"))
    found = read(write(f"<sitemapindex>{''.join(parts)}</sitemapindex>", "index.xml")).items
    assert [each["item"].removeprefix(SITE) for each in found] == ["/a", "/b,c", "/month", "/never"]
    assert [str(each.get("published"))[:10] for each in found[2:]] == ["2024-05-01", "None"]


def test_a_folder_keeps_its_pages_own_dates_and_lists_no_feed_or_index(write, read, tmp_path):
    write('<title>Rye | Loaf</title><time datetime="2020-01-02"></time>', "public/rye/index.html")
    write("<title>Oats | Loaf</title>", "public/oats/index.html")
    write('<?xml version="1.0"?><rss><channel><title>Loaf</title>', "public/feed/index.html")
    write("<title>Index | Loaf</title>", "public/genindex.html")
    urls = (
        f"<url><loc>{SITE}/{n}/</loc><lastmod>2026-01-13</lastmod></url>" for n in ("rye", "oats")
    )
    sitemap, pages = write(f"<urlset>{''.join(urls)}</urlset>", "sitemap.xml"), {}
    for row in read(tmp_path / "public", sitemap, base_url=SITE).items:
        pages.setdefault(row["item"], {}).update(row)
    found = {page["title"]: page["published"][:10] for page in pages.values()}
    assert found == {"Rye": "2020-01-02", "Oats": "2026-01-13"}
