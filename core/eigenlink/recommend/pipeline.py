"""The one way to make a list, for the API, the workers, the library and `evaluate`."""

from eigenlink.models.interface import Ranking
from eigenlink.recommend.filter import allowed
from eigenlink.recommend.page import RankedList, add_reasons, add_to_page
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
    page = RankedList(source.name, [], [])
    for candidates, scorer in retrieve(snapshot, visitor, request, source):
        items = allowed(snapshot, visitor, request, candidates)
        ranking = Ranking.of(items, scorer.scores(items))
        ranking = rerank(snapshot, visitor, request, ranking)
        add_to_page(page, ranking, request.n)
        if len(page.items) == request.n:
            break
    if request.explain:
        add_reasons(page, snapshot, visitor)
    return page
