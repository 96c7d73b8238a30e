"""The one way to make a list, for the API, the workers, the library and `evaluate`."""

from eigenlink.recommend.groups import excluding_groups, ranked
from eigenlink.recommend.page import RankedList, add_pins, add_reasons, add_to_page, note_sold_out
from eigenlink.recommend.request import Request
from eigenlink.recommend.rerank import rerank
from eigenlink.recommend.retrieve import retrieve
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.sources import Source, choose_source
from eigenlink.recommend.visitor import Visitor


def recommend(
    snapshot: Snapshot, visitor: Visitor, request: Request, source: Source | None = None
) -> RankedList:
    """The best `request.n` items for this visitor, or all that are eligible.

    `source` replaces the one that the request would get, so that another method can be evaluated.
    """
    source = source or choose_source(snapshot, visitor, request)
    request = excluding_groups(snapshot, visitor, request)
    page, organic = RankedList(source.name, [], []), request.n - len(request.pins)
    for candidates, scorer in retrieve(snapshot, visitor, request, source):
        ranking = ranked(snapshot, visitor, request, candidates, scorer)
        ranking = rerank(snapshot, visitor, request, ranking)
        add_to_page(page, ranking, organic, snapshot.catalogue.groups)
        note_sold_out(page, snapshot, candidates)
        if len(page.items) == organic:
            break
    add_pins(page, request.pins)
    if request.explain:
        add_reasons(page, snapshot, visitor)
    return page
