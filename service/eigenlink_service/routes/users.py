"""People: what is held of them, their neighbours, merging and erasure."""

from typing import Annotated

import msgspec

from eigenlink.domain.ids import user_id
from eigenlink.domain.keys import Token
from eigenlink.domain.queries import Count, Cursor, Id
from eigenlink.errors import ForbiddenError
from eigenlink.operations import erase
from eigenlink.operations.merge import merge
from eigenlink.operations.read_users import User, UsersPage, page_of_users, read_user, similar_users
from eigenlink_service.http.call import Call, is_anonymous
from eigenlink_service.http.endpoint import Routes
from eigenlink_service.routes.events import Removed

api = Routes()


class OneUser(msgspec.Struct, forbid_unknown_fields=True):
    user: Id


class UsersQuery(msgspec.Struct, forbid_unknown_fields=True):
    user: Annotated[Id | None, msgspec.Meta(description="One user. Without it, a page of all.")] = (
        None
    )
    n: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 100
    cursor: Annotated[Cursor | None, msgspec.Meta(description="An earlier answer's `next`.")] = None


class Erasure(msgspec.Struct, forbid_unknown_fields=True):
    user: Annotated[Id | None, msgspec.Meta(description="By default, the token's.")] = None
    token: Token = None


class Merge(msgspec.Struct, forbid_unknown_fields=True):
    source: Id = msgspec.field(name="from")
    into: Annotated[Id | None, msgspec.Meta(description="By default, the token's user.")] = None
    token: Token = None


class Merged(msgspec.Struct):
    user: str
    moved: int  # events


class NeighboursQuery(OneUser):
    n: Count = 10


class Neighbour(msgspec.Struct):
    user: str
    similarity: float


class Neighbours(msgspec.Struct):
    users: list[Neighbour]


@api.route("GET POST", "/v1/users")
def get_user(call: Call, query: UsersQuery) -> User | UsersPage:
    """All that is held of a user, with their r·V; or a page of all users."""
    if query.user is None:
        return page_of_users(call.site, query.cursor, query.n)
    return read_user(call.site, user_id(query.user))


@api.route("DELETE", "/v1/users", access="public")
def erase_user(call: Call, query: Erasure) -> Removed:
    """Erase a user: from every answer at once, and from Redis's files within a day."""
    return Removed(erase.erase_user(call.site, call.own_user(query.user, query.token)))


@api.route("POST", "/v1/users/merge", access="public")
def merge_users(call: Call, query: Merge) -> Merged:
    """Move a visitor's events into an account. It is safe to repeat."""
    source, target = user_id(query.source, "from"), call.own_user(query.into, query.token, "into")
    token = query.token or call.token
    if call.public and not (is_anonymous(source) and token and call.subject(token) == target):
        raise ForbiddenError("the public key merges only an anonymous id into its token's user")
    return Merged(target, merge(call.site, source, target))


@api.route("GET POST", "/v1/neighbours")
def neighbours(call: Call, query: NeighboursQuery) -> Neighbours:
    """The nearest users in feature space, among the 50,000 most recently active."""
    found = similar_users(call.site, user_id(query.user), query.n)
    return Neighbours([Neighbour(user, cosine) for user, cosine in found.items()])
