"""One visitor: their history, their list and its reasons."""

from flask import request
from werkzeug import Response

from eigenlink.domain.ids import user_id
from eigenlink.domain.queries import RecommendationsQuery
from eigenlink.domain.tokens import Arm
from eigenlink.operations.erase import erase_user
from eigenlink.operations.read_users import latest_events, some_users
from eigenlink.operations.recommend import answer_query
from eigenlink_service.dashboard.pages import Visit, done
from eigenlink_service.dashboard.wording import trimmed


def visitors(visit: Visit) -> Response:
    site = visit.site
    if not (typed := request.args.get("user")):
        users = some_users(site, 12)
        return visit.page("visitors", some={user: latest_events(site, user, 1) for user in users})
    # An id may end in a space, but far more often the space was copied along with it.
    is_exact = not trimmed(typed) or latest_events(site, user_id(typed), 1).total
    user = user_id(typed if is_exact else trimmed(typed))
    return visit.page(
        "visitor",
        user=user,
        latest=latest_events(site, user, 50),
        links=answer_query(site, RecommendationsQuery(user=user, explain=True)),
        is_control=site.signer.assign(user, site.settings.control_share)[1] is Arm.CONTROL,
    )


def erase(visit: Visit) -> Response:
    user = user_id(request.args["user"])
    visit.once(lambda: erase_user(visit.site, user))
    return done("visitors", "erased")
