"""What is read from one page of HTML."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from eigenlink.importers.html.page import Page
from eigenlink.importers.html.titles import shared_name, without_name
from tests.support.pages import json_ld

URL = "https://example.org/a"
PROSE = "The river rose overnight, and the town woke to water in its streets."


def parse(html, url=URL):
    return Page.parse(LexborHTMLParser(html), url)


def row(html, url=URL):
    (only,) = parse(html, url).rows([])
    return only


@pytest.mark.parametrize(
    "body",
    [
        "<header>Site</header><nav>Menu</nav><main>{}</main><aside>Ads</aside><footer>©</footer>",
        '<div id="top"><a href="/">Home</a> | <a href="/b">About</a></div><div>{}</div>',
        '<div class="wrap has-sidebar"><div class="sidebar">Archive</div><div>{}</div></div>',
        '<form><table><tr><td class="menu">Products</td><td>{}</td></tr></table></form>',
        '<article>{}<div class="share">Tweet</div><div id="comments">First!</div></article>',
        '<main><div class="entry-content">{}</div><div>Posted in News</div></main>',
    ],
)
def test_the_text_and_links_are_the_contents_alone(body):
    found = row(body.format(f'<p>{PROSE} <a href="flood#x">More</a></p>'))
    assert (found["text"], found["links"]) == (f"{PROSE} More", ["https://example.org/flood"])


@pytest.mark.parametrize(
    ("titles", "first"),
    [
        (["Rye — a guide | Loaf", "Spelt | Loaf", "Loaf"], "Rye — a guide"),
        (["Loaf » Rye", "Loaf » Spelt", "Loaf » Oats"], "Rye"),
        (["黑麦｜面包店", "燕麦｜面包店"], "黑麦"),
        (["Rye - a guide", "Spelt - a history", "Oats"], "Rye - a guide"),
        (["Well-made rye", "Well-made spelt"], "Well-made rye"),
    ],
)
def test_a_name_that_most_titles_share_is_taken_off(titles, first):
    assert without_name(titles[0], [shared_name(titles)]) == first


def test_a_page_can_name_its_own_site():
    head = "<title>Rye - Loaf - Daily bread</title>"
    head += '<meta property="og:site_name" content="Loaf - Daily bread">'
    assert row(head)["title"] == "Rye"


@pytest.mark.parametrize(
    ("html", "url", "date"),
    [
        (
            '<meta property="article:published_time" content="2020-01-02T03:04:05Z">',
            URL,
            "2020-01-02T03:04:05Z",
        ),
        (
            json_ld(**{"@graph": [{"@type": "Article", "datePublished": "2020-01-02"}]}),
            URL,
            "2020-01-02",
        ),
        (
            '<aside><time datetime="2024-09-09"></time></aside><time datetime="2020-01-02">',
            URL,
            "2020-01-02",
        ),
        (
            '<meta name="date" content="0001-01-01T00:00:00Z">',
            f"{URL}/2020/01/02/rye",
            "2020-01-02",
        ),
        ('<time datetime="yesterday">', URL, None),
    ],
)
def test_the_date_is_the_pages_own(html, url, date):
    assert row(html, url)["published"] == date


def test_translations_share_a_group_but_languages_home_pages_make_none():
    def alternates(*paths):
        return "".join(f'<link rel="alternate" hreflang="xx" href="{path}">' for path in paths)

    english = row(f'<html lang="en_GB">{alternates("/fr/pain")}', "https://example.org/en/bread")
    french = row(alternates("/en/bread/", "/fr/pain"), "https://example.org/fr/pain")
    assert english["group"] == french["group"] is not None
    assert english["language"] == "en-GB"
    assert row(alternates("/", "/fr/"))["group"] is None


@pytest.mark.parametrize(
    ("named", "url"), [("/b", "https://example.org/b"), ("/", URL), ("https://other.example/", URL)]
)
def test_a_canonical_link_is_believed_within_reason(named, url):
    assert row(f'<link rel="canonical" href="{named}">')["item"] == url


def offer(price, stock="InStock", **more):
    return {"price": price, "availability": f"https://schema.org/{stock}", **more}


@pytest.mark.parametrize(
    "head",
    [
        json_ld(
            **{
                "@type": "Product",
                "name": "Boot",
                "offers": [offer("1,299.50", sku="S"), offer(7, "SoldOut", sku="M")],
            }
        ),
        json_ld(
            **{"@type": "ProductGroup", "name": "Boot"},
            hasVariant=[
                {
                    "sku": "S",
                    "offers": {
                        "priceSpecification": [
                            {"price": 2000, "priceType": "ListPrice"},
                            {"price": "1.299,50 €"},
                        ]
                    },
                },
                {"sku": "M", "offers": offer("7", "OutOfStock")},
            ],
        ),
        """<div itemscope itemtype="http://schema.org/Product"><h1 itemprop="name">Boot</h1>
        <p itemprop="offers" itemscope><b itemprop="sku">S</b>
        <meta itemprop="price" content="1299.5">
        <p itemprop="offers" itemscope><b itemprop="sku">M</b><i itemprop="price">7</i>
        <link itemprop="availability" href="http://schema.org/OutOfStock"></div>""",
    ],
)
def test_a_products_variants_share_its_page_and_a_group(head):
    rows = parse(head).rows([])
    found = [(r["item"], r["attributes"]["price"], r["available"]) for r in rows]
    assert found == [("S", 1299.5, True), ("M", 7, False)]
    assert {(r["title"], r["url"], r["group"]) for r in rows} == {("Boot", URL, URL)}


def test_a_category_that_describes_its_products_sells_none():
    products = (json_ld(**{"@type": "Product", "name": name, "sku": name}) for name in "XY")
    assert row(f"<title>All boots</title>{''.join(products)}")["item"] == URL


KEYS = st.sampled_from(
    [
        "@type",
        "@graph",
        "offers",
        "sku",
        "price",
        "hasVariant",
        "name",
        "image",
        "keywords",
        "datePublished",
        "availability",
        "priceSpecification",
        "description",
        "mainEntity",
        "brand",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=12) | st.just("Product"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=20,
)
MARKUP = st.sampled_from(
    [
        "<main>",
        "<nav>",
        "</div>",
        "<article>",
        "<form>",
        "<div§class>",
        "<a§href>",
        "<a§href=//[>",
        "<base§href=x:>",
        "<img§src>",
        "<p§itemscope>",
        "<p§itemprop>",
        "<meta§content>",
        "<h1>",
        "<script>",
        "<ul§class=menu>",
        "<frameset>",
        "<time§datetime>",
        "<link§rel=canonical§href>",
        "<link§rel=alternate§hreflang§href>",
        "<meta§http-equiv=refresh§content=url=>",
    ]
).map(lambda tag: tag.replace("§", " "))


@given(st.dictionaries(KEYS, VALUES), st.lists(MARKUP | st.text(max_size=5), max_size=12))
@settings(max_examples=300)
def test_no_page_breaks_the_reader(thing, markup):
    rows = parse(json_ld(**{"@type": "Product"} | thing) + "".join(markup)).rows([])
    assert rows
    assert all(each["item"] for each in rows)
