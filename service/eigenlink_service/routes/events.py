"""Events in, and events taken back."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import msgspec

from eigenlink.domain.events import Event, Rejection, decode_events
from eigenlink.domain.ids import item_id, user_id
from eigenlink.domain.keys import Token
from eigenlink.domain.queries import Id
from eigenlink.domain.rows import MAX_ROWS
from eigenlink.errors import ConflictError, ForbiddenError, InvalidError, TooLargeError
from eigenlink.operations import ingest
from eigenlink.operations.erase import take_back
from eigenlink.operations.shared_address import Arrival, note_arrivals
from eigenlink_service import counting
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Routes
from eigenlink_service.http.inputs import parsed
from eigenlink_service.http.problems import NoGoodRowError

MAX_PUBLIC_EVENTS = 100
EVENTS_PER_REQUEST = 10  # under the public key's rate, so many more count as one more request

api = Routes()
Events = Event | Annotated[list[Event], msgspec.Meta(min_length=1, max_length=MAX_ROWS)]


class Accepted(msgspec.Struct):
    accepted: int
    rejected: list[Rejection]


class TakeBack(msgspec.Struct, forbid_unknown_fields=True):
    user: Id
    item: Id
    type: str | None = None
    token: Token = None


class Removed(msgspec.Struct):
    removed: int  # events


@api.route("POST", "/v1/events", access="public", status=202, body=Events, syncs=True)
def post_events(call: Call, body: bytes) -> Accepted:
    """Record one event, or an array of up to 10,000.

    The answer comes once they are durable, and the very next read reflects them. Good rows are
    kept beside bad ones; with no good row the status is 400.
    """
    return record(call, body)


@api.route("DELETE", "/v1/events", access="public")
def take_back_event(call: Call, query: TakeBack) -> Removed:
    """Take back a user's events on an item: all, or those of one type."""
    user = call.own_user(query.user, query.token)
    return Removed(take_back(call.site, user, item_id(query.item), query.type))


def record(call: Call, body: bytes | msgspec.Raw, token: str | None = None) -> Accepted:
    events = parsed(decode_events, body)
    if call.public:
        _check_public(call, events, token)
        if call.parts.clients.is_crawler(call.environ):
            cause = "the User-Agent is a crawler's, and crawlers' events are dropped"
            dropped = [Rejection(index, cause) for index in range(len(events))]
            counting.rejected(call, dropped)
            return Accepted(0, dropped)
    batch = ingest.check(call.site, events, call.public)
    if not batch.size:
        raise NoGoodRowError("event", batch.rejected)
    _, metadata, refused = ingest.record(
        call.site, batch, call.client.network if call.public else ""
    )
    if len(refused) == batch.size:
        raise ConflictError(refused[0].error)
    call.wrote = True
    if call.public:
        _note_network(call, events)
    rejected = sorted(batch.rejected + refused, key=lambda row: row.index)
    counting.recorded(call, metadata, rejected)
    return Accepted(batch.size - len(refused), rejected)


def _note_network(call: Call, rows: Sequence[Event | InvalidError]) -> None:
    user, client = next(row.user for row in rows if isinstance(row, Event)), call.client
    arrival = Arrival(call.site, str(user), client.network, client.claimed)
    call.parts.outbox.put(note_arrivals, arrival, arrival)


def _check_public(call: Call, rows: Sequence[Event | InvalidError], token: str | None) -> None:
    if len(rows) > MAX_PUBLIC_EVENTS:
        raise TooLargeError(
            f"{len(rows):,} events in one call; the public key's limit is {MAX_PUBLIC_EVENTS}"
        )
    if len(rows) > EVENTS_PER_REQUEST:
        call.parts.clients.charge(call.client, len(rows) / EVENTS_PER_REQUEST)
    events = [row for row in rows if isinstance(row, Event)]
    call.forbid_in_public(("time", event.time) for event in events)
    claims = set()
    for event in events:
        with suppress(InvalidError):  # that is no id at all, so its row is refused with the cause
            claims.add((user_id(event.user), event.token or token))
    if len({call.own(user, its_token) for user, its_token in claims}) > 1:
        raise ForbiddenError("the public key records events for one user in a call")
