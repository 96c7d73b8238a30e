"""The candidates for some source items, from traffic and from content, with their ties."""

import numpy as np

from eigenlink.models.content import Content
from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.events import Floats, Ints
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ranker.candidates import Neighbourhood
from eigenlink.models.ranker.content_candidates import ContentNeighbourhood


class Retrieval:
    """Content adds candidates of its own, so it never displaces those that traffic has found."""

    def __init__(
        self,
        embeddings: ItemEmbeddings,
        counts: LiveCounts,
        content: Content,
        sources: Ints,
        seen: Ints,
        is_ordered: bool,
    ) -> None:
        self.by_traffic = Neighbourhood(embeddings, counts, sources)
        self.candidates = found = self.by_traffic.candidates(seen, is_ordered)
        self._by_content = ContentNeighbourhood(content, counts, sources) if content else None
        if self._by_content:
            more = self._by_content.candidates(np.concatenate((seen, found)))
            self.candidates = np.concatenate((found, more))

    def extended(self, items: Ints) -> tuple[Ints, Ints]:
        """The candidates followed by the other items, and the position of each item in them."""
        return self.by_traffic.extended(self.candidates, items)

    def content_ties(self, items: Ints) -> Floats | None:
        return self._by_content.ties(items) if self._by_content else None
