"""The sources that the catalogue is read from."""

from eigenlink.operations.sources import SourcesStatus, ask_reading, sources_status
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Nothing, Routes

api = Routes()


@api.route("GET", "/v1/sources")
def sources(call: Call, query: Nothing) -> SourcesStatus:
    """What each of the setting `sources` has given, and what was skipped and why."""
    return sources_status(call.site)


@api.route("POST", "/v1/sources/refresh", status=202)
def refresh_sources(call: Call, query: Nothing) -> SourcesStatus:
    """Ask for a reading. `reading` is true from now until every source has been read again."""
    ask_reading(call.site)
    return sources_status(call.site)
