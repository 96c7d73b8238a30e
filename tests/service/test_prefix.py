"""X-Forwarded-Prefix, with which a proxy says that the service is under a path."""

import pytest

UNDER = {"X-Forwarded-Prefix": "/links"}


@pytest.mark.parametrize("env", [{}, {"EIGENLINK_DASHBOARD_UNDER_PATH": "0"}])
def test_under_a_path_no_page_takes_the_secret_key(new_site, env):
    api = new_site(**env)
    browser = api.app.test_client()
    assert browser.post("/dashboard/sign-in", data={"key": api.key}).status_code == 303
    for page in "/dashboard", "/dashboard/keys", "/docs":
        assert browser.get(page, headers=UNDER).status_code == 403
    refused = browser.post("/dashboard/sign-in", data={"key": api.key}, headers=UNDER)
    assert (refused.status_code, refused.headers.get("Set-Cookie")) == (403, None)
    for path in "/v1/status", "/eigenlink.js", "/dashboard/static/frame.css":
        assert api.request("GET", path, headers=UNDER).status == 200


@pytest.mark.parametrize(
    ("claimed", "root"),
    [
        ("/", ""),
        ("a/b/", "/a/b"),
        ("/caf%C3%A9", "/caf%C3%A9"),
        ("//example.com", "/example.com"),
        ("/../\\example.com", "/%5Cexample.com"),
        ('/a";%0Ab', "/a%22%3B%0Ab"),
    ],
)
def test_any_prefix_gives_a_local_path(new_site, claimed, root):
    api = new_site(EIGENLINK_DASHBOARD_UNDER_PATH="1")
    form, headers = {"key": api.key, "next": "/elsewhere"}, {"X-Forwarded-Prefix": claimed}
    answer = api.app.test_client().post("/dashboard/sign-in", data=form, headers=headers)
    assert answer.location == f"{root}/dashboard"
    assert f"Path={root}/dashboard;" in answer.headers["Set-Cookie"]
