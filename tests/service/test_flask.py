"""Every request goes through Flask's own dispatch, so its hooks and extensions work."""

from flask import request

from eigenlink_service.app import ENDPOINTS


def test_hooks_see_every_route_and_can_answer_or_change_it(api):
    seen = []

    @api.app.before_request
    def read_or_refuse():
        seen.append((request.method, request.url_rule.rule, request.get_data()))
        return ("blocked", 451) if "X-Block" in request.headers else None

    @api.app.after_request
    def mark(response):
        response.headers["X-Marked"] = "yes"
        return response

    routes = [(method, each.path) for each in ENDPOINTS for method in each.methods]
    for method, path in routes:
        assert api.request(method, path).headers["X-Marked"] == "yes"
        assert api.request(method, path, headers={"X-Block": "1"}).status == 451
    assert [row[:2] for row in seen[::2]] == routes
    api.visit("ann", "a")
    assert b"ann" in seen[-1][2]
    assert len(api.events_of("ann")) == 1
