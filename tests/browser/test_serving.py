"""`/eigenlink.js` as it is served."""

import gzip

from eigenlink_service.browser import build


def test_it_was_built_from_the_present_source(api):
    first_line = api.request("GET", "/eigenlink.js").body.decode().partition("\n")[0]
    assert first_line == build.banner(), "run `python -m eigenlink_service.browser.build`"


def test_it_is_under_ten_kilobytes_gzipped(api):
    packed = api.request("GET", "/eigenlink.js", headers={"Accept-Encoding": "gzip, br"})
    plain = api.request("GET", "/eigenlink.js")
    assert packed.headers["Content-Encoding"] == "gzip"
    assert len(packed.body) < 10_000
    assert gzip.decompress(packed.body) == plain.body
    assert packed.headers["ETag"] != plain.headers["ETag"]


def test_it_needs_no_key_and_is_cached_and_revalidated(api):
    first = api.with_key(None).request("GET", "/eigenlink.js")
    assert first.headers["Content-Type"] == "text/javascript; charset=utf-8"
    assert first.headers["Cache-Control"].startswith("public, max-age=3600")
    assert first.headers["Vary"] == "Accept-Encoding"
    again = api.request("GET", "/eigenlink.js", headers={"If-None-Match": first.headers["ETag"]})
    assert (again.status, again.body) == (304, b"")
