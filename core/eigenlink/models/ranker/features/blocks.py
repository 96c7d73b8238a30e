"""What a block of features declares, is given and returns.

Blocks run for every list, where a NumPy call costs more than the arithmetic in it. So a block
computes several features at once, as the rows of one array.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from eigenlink.models.content import Content
from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ranker.candidates import Ties
from eigenlink.models.ranker.profile import UserProfile


class Feature(NamedTuple):
    name: str
    needs_order: bool = False  # it is noise where the order of a site's events means nothing
    # If not 0, the feature skips the hidden layer, and training may only strengthen this weight.
    least_weight: float = 0


class FeatureSet(NamedTuple):
    of_items: Sequence[Feature]
    of_user: Sequence[Feature]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in (*self.of_items, *self.of_user)]


class Inputs(NamedTuple):
    """All that is known of one user, and of the items to score for them."""

    embeddings: ItemEmbeddings
    counts: LiveCounts
    content: Content
    history: History
    profile: UserProfile
    user_vector: Floats  # r·V
    recent_vectors: Floats  # of the user's recent items; see `ItemEmbeddings.describe`
    recent_statistics: Floats
    items: Ints
    candidate_count: int  # the first items are the ranker's own candidates
    vectors: Floats  # of the items
    statistics: Floats
    decayed: Floats  # see `LiveCounts.decayed`
    ties: Ties
    content_ties: Floats | None  # see `ContentNeighbourhood`; None if no item has words


class FeatureValues(NamedTuple):
    of_items: Floats  # a row for each feature, and a column for each item
    of_user: Sequence[float] | Floats = ()  # features that are the same for every item


class Block(NamedTuple):
    compute: Callable[[Inputs], FeatureValues]
    item_features: Sequence[Feature]
    user_features: Sequence[Feature] = ()
