"""Lists shown and clicked."""

from typing import Annotated

import msgspec
from msgspec import Meta

from eigenlink.analytics.report import Report
from eigenlink.operations.count_stats import countable
from eigenlink.operations.read_stats import report
from eigenlink_service import counting
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Routes

api = Routes()


class Impressions(msgspec.Struct, forbid_unknown_fields=True):
    lists: Annotated[
        list[str], Meta(max_length=100, description="The `list` of each answer that is on screen.")
    ]


class Noted(msgspec.Struct):
    accepted: Annotated[int, Meta(description="How many are this site's, and under a day old.")]


class StatsQuery(msgspec.Struct, forbid_unknown_fields=True):
    days: Annotated[int, Meta(ge=1, le=366, description="How many days, up to today.")] = 30


@api.route("POST", "/v1/impressions", access="public", status=202)
def post_impressions(call: Call, query: Impressions) -> Noted:
    """Report that lists have been on screen.

    A list counts once, however often it is reported. One that was asked for with the secret key
    has been counted already.
    """
    if call.public and call.parts.clients.is_crawler(call.environ):
        return Noted(0)
    lists = [token for token in query.lists if countable(call.site, token)]
    counting.shown(call, lists)
    return Noted(len(lists))


@api.route("GET", "/v1/stats")
def stats(call: Call, query: StatsQuery) -> Report:
    """Lists shown and clicked per placement and day, their purchases, and the lift.

    A click is an accepted event that carries `list`; a list is clicked at most once. Counts are
    written in batches, a fraction of a second late.
    """
    call.parts.outbox.flush()
    return report(call.site, query.days)
