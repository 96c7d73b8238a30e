"""The Flask application, and the one place where its parts are wired."""

import os
from collections.abc import Mapping
from functools import partial

from flask import Flask

from eigenlink.demo import SWITCH
from eigenlink.replica import Sites
from eigenlink_service import browser, dashboard, demo, reference
from eigenlink_service.http import endpoint, prefix, problems
from eigenlink_service.http.call import Parts
from eigenlink_service.http.clients import Clients
from eigenlink_service.http.endpoint import Endpoint
from eigenlink_service.monitoring import metrics
from eigenlink_service.outbox import Outbox
from eigenlink_service.routes import (
    admin,
    events,
    health,
    items,
    lists,
    placements,
    sources,
    stats,
    users,
)
from eigenlink_service.server.worker import BODY_LIMIT

SITES, OUTBOX = "eigenlink.sites", "eigenlink.outbox"  # among the application's extensions
ENDPOINTS: list[Endpoint] = [
    each
    for module in (events, lists, placements, items, sources, users, stats, admin)
    for each in module.api.endpoints
]


def create_app(sites: Sites, env: Mapping[str, str] = os.environ) -> Flask:
    app = Flask(__name__, static_folder=None)
    parts = Parts(sites, Clients.from_environment(env), Outbox())
    app.register_blueprint(endpoint.blueprint(parts, ENDPOINTS))
    app.extensions[SITES], app.extensions[OUTBOX] = sites, parts.outbox
    app.extensions[BODY_LIMIT] = partial(endpoint.body_limit, parts)
    app.register_blueprint(health.blueprint(sites, ENDPOINTS))
    app.register_blueprint(browser.blueprint())
    if env.get(SWITCH):
        app.register_blueprint(demo.blueprint(sites))
    for pages in dashboard.blueprint(parts), reference.blueprint():
        if env.get(prefix.SWITCH) != "1":
            pages.before_request(prefix.refuse_under_a_path)
        app.register_blueprint(pages)
    problems.install(app)
    metrics.install(app, parts)
    app.wsgi_app = prefix.mounted(app.wsgi_app)  # type: ignore[assignment]
    return app


def app_from_environment() -> Flask:
    return create_app(Sites.at(os.environ["REDIS_URL"], blocking=False))
