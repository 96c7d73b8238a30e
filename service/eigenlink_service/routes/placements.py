"""Saved placements."""

from typing import Annotated

import msgspec

from eigenlink.domain.placements import Placement
from eigenlink.domain.queries import PlacementName
from eigenlink.operations import placements
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Routes

api = Routes()


class PlacementsQuery(msgspec.Struct, forbid_unknown_fields=True):
    name: Annotated[PlacementName | None, msgspec.Meta(description="Without it, all.")] = None


class Placements(msgspec.Struct):
    placements: list[Placement]


class OnePlacement(msgspec.Struct, forbid_unknown_fields=True):
    name: PlacementName


@api.route("PUT", "/v1/placements")
def put_placement(call: Call, query: Placement) -> Placement:
    """Save a placement, in place of any of that name.

    A request's own fields win over the saved ones, but both filters apply, and under the public
    key nothing loosens a saved one.
    """
    placements.save_placement(call.site, query)
    return query


@api.route("GET", "/v1/placements")
def get_placements(call: Call, query: PlacementsQuery) -> Placement | Placements:
    """Read one saved placement, or all."""
    if query.name is not None:
        return placements.read_placement(call.site, query.name)
    return Placements(list(call.site.config.placements.values()))


@api.route("DELETE", "/v1/placements")
def delete_placement(call: Call, query: OnePlacement) -> OnePlacement:
    """Delete a saved placement. Its name is then a mere label again."""
    placements.delete_placement(call.site, query.name)
    return query
