"""Which pages `exclude_patterns` covers."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenlink.domain.ids import item_id
from eigenlink.domain.patterns import DEFAULT_EXCLUDE_PATTERNS, PagePatterns, why_never_matches

ORIGIN = "https://example.org"
DEFAULTS = PagePatterns(DEFAULT_EXCLUDE_PATTERNS)

PRIVATE = """
    / /index.html /index.php /home /en/home/ /Login/ /en/login?next=1 /wp-login.php /admin/users
    /search?q=x /?s=x /en/privacy /legal/terms /users/sign_up /edit?reset_password_token=a
    /blog/page/2/ /list?sort=new&page=3 /account;jsessionid=1 /account;v=2/orders //account
    /en-us/account/orders /pt_BR/settings /zh-hans/cart /shop/checkout/done /de/store/cart
    /%61ccount /post?preview=true /?p=7&preview_id=7 /post?preview /post?elementor-preview=7
    /index.php?route=account/order /index.php?title=Special:UserLogin /index.php/customer/account/
    /index.php?title=Jazz&action=edit /confirm?email=a%40example.org /go?to=%2Fa%3Ftoken%3D1
"""
PUBLIC = """
    /?p=12 /login-tips /wiki/Privacy /accounting /research /page/2fa /index.php?title=Jazz
    /index.php/Blues /home/garden-chairs /en/home/lamps /cookies/shortbread /terms/amortisation
    /docs/admin /docs/git-checkout /blog/season-preview /terms-of-endearment /docs/index.html
"""


@pytest.mark.parametrize("path", PRIVATE.split())
def test_the_defaults_cover(path):
    assert DEFAULTS.covers(path)
    assert DEFAULTS.covers(item_id(ORIGIN + path))


@pytest.mark.parametrize("path", PUBLIC.split())
def test_the_defaults_spare(path):
    assert not DEFAULTS.covers(path)
    assert not DEFAULTS.covers(item_id(ORIGIN + path))


@pytest.mark.parametrize(
    ("pattern", "covered", "spared"),
    [
        ("/bestellübersicht", f"{ORIGIN}/BESTELLU\u0308BERSICHT/7", f"{ORIGIN}/bestellungen"),
        ("/личный-кабинет", f"{ORIGIN}/Личный-кабинет/заказы", f"{ORIGIN}/личный"),
        ("/caf%c3%a9", "/café/menu", "/cafe"),
        ("/my files", f"{ORIGIN}/my%20files/a", f"{ORIGIN}/my"),
        ("/a%5B1%5D", f"{ORIGIN}/a[1]", f"{ORIGIN}/a1"),
        (f"{ORIGIN}/internal", "http://www.example.org/internal/a", "https://other.org/internal"),
        ("HTTP://www.Example.org:80/internal", f"{ORIGIN}/internal", f"{ORIGIN}/internals"),
        (f"{ORIGIN}/internal", "/internal/a", "internal"),
        ("https://bücher.example/intern", "https://bücher.example/intern/a", f"{ORIGIN}/intern"),
        ("https://*.example.org/a", "https://shop.example.org/a", "https://shop.example.com/a"),
        ("/team/index.html", f"{ORIGIN}/team/", f"{ORIGIN}/team/ann"),
        ("/find?q=*", f"{ORIGIN}/find/?q=a", f"{ORIGIN}/find"),
        ("/blog$", f"{ORIGIN}/blog/index.html", f"{ORIGIN}/blog/one"),
        ("/{drafts,old}/", "/old/one", "/older"),
        ("/blog/*/*", "/blog/2026/one", "/blog/one"),
    ],
)
def test_a_pattern_covers_every_spelling(pattern, covered, spared):
    patterns = PagePatterns(["/other", pattern], [ORIGIN])
    assert patterns.first_match(item_id(covered)) == pattern
    assert not patterns.covers(item_id(spared))
    assert why_never_matches(pattern) is None


@given(st.text(st.characters(categories=["L", "Nd"]), min_size=1, max_size=8))
def test_a_folder_is_covered_however_either_side_encodes_it(name):
    for pattern in (name, quote(name), quote(name).lower() if not name.isascii() else name):
        for folder in (name, quote(name)):
            assert PagePatterns([f"/{pattern}"]).covers(item_id(f"{ORIGIN}/{folder}/a"))


@given(st.text("/*?[]{},$!-^\\%5Ba\ue000", min_size=1, max_size=12))
def test_any_text_is_a_pattern_that_covers_only_pages(pattern):
    assert not PagePatterns([pattern, f"https://{pattern}"]).covers("sku-7")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("drafts", "must start with"),
        ("example.org/drafts", "must start with"),
        ("^/drafts/.*", "regular expression"),
        ("/app#/settings", "follows #"),
        ("*[?&]utm_source=*", "utm_source is taken off"),
        ("https://example.com/drafts", "example.com is not one of"),
    ],
)
def test_a_pattern_that_can_never_match_has_its_cause(pattern, cause):
    assert cause in why_never_matches(pattern, [ORIGIN])


def test_every_default_can_match():
    assert not any(why_never_matches(pattern, [ORIGIN]) for pattern in DEFAULT_EXCLUDE_PATTERNS)
