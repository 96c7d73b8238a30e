"""All that the pipeline may read of a site."""

from dataclasses import dataclass, field

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.settings import Settings
from eigenlink.models.content import FreshTexts, TextIndex
from eigenlink.models.model import Model
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.recommend.shortlists import Shortlists


@dataclass(frozen=True)
class Snapshot:
    """A site at one moment. The pipeline changes nothing in it but its memo of shortlists."""

    catalogue: Catalogue
    counts: LiveCounts
    model: Model | None  # None before the site's first fit
    fresh_texts: FreshTexts | None = None  # those written since the model was fitted
    shortlists: Shortlists = field(default_factory=Shortlists)

    @property
    def settings(self) -> Settings:
        return self.catalogue.rules.settings

    @property
    def text(self) -> TextIndex:
        return (self.model or Model.untrained()).text
