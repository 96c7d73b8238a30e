"""The sources that the catalogue is read from."""

from flask import request
from werkzeug import Response

from eigenlink.errors import InvalidError
from eigenlink.operations.settings import change_settings
from eigenlink.operations.sources import add_source, ask_reading, sources_status
from eigenlink_service.dashboard.pages import Visit, done
from eigenlink_service.dashboard.settings_form import read_address


def sources(visit: Visit, code: int = 200, error: str | None = None) -> Response:
    return visit.page("sources", code, error=error, reading=sources_status(visit.site))


def add(visit: Visit) -> Response:
    try:
        add_typed_source(visit)
    except InvalidError as error:
        return sources(visit, 400, str(error))
    return done("sources", "source")


def add_typed_source(visit: Visit) -> None:
    address = read_address(request.form["address"])
    visit.once(lambda: add_source(visit.site, address))


def remove(visit: Visit) -> Response:
    kept = [url for url in visit.site.settings.sources if url != request.form["source"]]
    visit.once(lambda: change_settings(visit.site, {"sources": kept}))
    return done("sources", "unsourced")


def refresh(visit: Visit) -> Response:
    visit.once(lambda: ask_reading(visit.site))
    return done("sources", "reading")
