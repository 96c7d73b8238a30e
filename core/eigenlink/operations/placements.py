"""Saving, reading and deleting placements."""

from msgspec.structs import replace

from eigenlink.domain.config import Config
from eigenlink.domain.ids import shown
from eigenlink.domain.placements import MAX_PLACEMENTS, Placement, query_of
from eigenlink.errors import InvalidError, NotFoundError
from eigenlink.operations.requests import check_query, check_site_filter
from eigenlink.replica import SiteReplica
from eigenlink.storage.config import change_config

# What a page or a search box adds to a placement, so that the rest can be checked without it.
_FROM_THE_PAGE = {"similar": {"item": "-"}, "together": {"item": "-"}, "search": {"q": "-"}}


def save_placement(site: SiteReplica, placement: Placement) -> None:
    """It replaces any of the same name."""
    check_placement(site, placement)
    store_placement(site, placement)


def check_placement(site: SiteReplica, placement: Placement) -> None:
    placement.check()
    kind = placement.kind or "recommended"
    check_query(site, query_of(kind, _FROM_THE_PAGE.get(kind, {}), placement, public=False))
    for text in placement.filters:
        check_site_filter(site, text, public=False)


def store_placement(site: SiteReplica, placement: Placement) -> None:
    def with_it(config: Config) -> Config:
        if len(placements := config.placements | {placement.name: placement}) > MAX_PLACEMENTS:
            raise InvalidError(f"a site has {MAX_PLACEMENTS} saved placements at most")
        return replace(config, placements=placements)

    change_config(site.store.keyspace, with_it)
    site.sync()


def read_placement(site: SiteReplica, name: str) -> Placement:
    if name not in site.config.placements:
        raise NotFoundError(f"there is no saved placement {shown(name)}")
    return site.config.placements[name]


def delete_placement(site: SiteReplica, name: str) -> None:
    """Its name is then a mere label again. Deleting one that is not there does nothing."""

    def without_it(config: Config) -> Config:
        return replace(config, placements={n: p for n, p in config.placements.items() if n != name})

    change_config(site.store.keyspace, without_it)
    site.sync()
