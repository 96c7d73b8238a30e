"""All that the pipeline may read of a site."""

from collections.abc import Callable
from dataclasses import dataclass, field

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.settings import Settings
from eigenlink.models.content import NO_CONTENT, Content
from eigenlink.models.model import Model
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.purchases import Sales
from eigenlink.models.ranker import Ranker
from eigenlink.models.ranker.similarity import Similarity
from eigenlink.recommend.shortlists import Shortlists


@dataclass(frozen=True)
class Snapshot:
    """A site at one moment. The pipeline changes nothing in it but its memo of shortlists."""

    catalogue: Catalogue
    counts: LiveCounts
    model: Model | None  # None before the site's first fit
    content: Content = NO_CONTENT
    shortlists: Shortlists = field(default_factory=Shortlists)
    recent_sales: Callable[[], Sales] = Sales.empty  # those since the model's fit

    @property
    def settings(self) -> Settings:
        return self.catalogue.rules.settings

    @property
    def ranker(self) -> Ranker:
        """Before the first fit, one that goes by the starting weights."""
        return (self.model or Model.untrained()).ranker

    @property
    def similarity(self) -> Similarity:
        return Similarity(self.ranker, self.counts, self.content)
