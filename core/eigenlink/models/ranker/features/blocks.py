"""What a block of features declares, is given and returns.

Blocks run for every list, where a NumPy call costs more than the arithmetic in it. So a block
computes several features at once, as the rows of one array.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ranker.candidates import Ties
from eigenlink.models.ranker.profile import UserProfile


class Feature(NamedTuple):
    name: str
    start: float = 0  # its weight on a site that has too few events to train on
    needs_order: bool = False  # it is noise where the order of a site's events means nothing
    is_monotone: bool = False  # it skips the hidden layer, and training may only strengthen it


class Inputs(NamedTuple):
    """All that is known of one user, and of the items to score for them."""

    embeddings: ItemEmbeddings
    counts: LiveCounts
    history: History
    profile: UserProfile
    user_vector: Floats  # r·V
    recent_vectors: Floats  # of the user's recent items; see `ItemEmbeddings.describe`
    recent_statistics: Floats
    items: Ints
    candidate_count: int  # the first items are the ranker's own candidates
    vectors: Floats  # of the items
    statistics: Floats
    ties: Ties


class FeatureValues(NamedTuple):
    of_items: Floats  # a row for each feature, and a column for each item
    of_user: Sequence[float] | Floats = ()  # features that are the same for every item


class Block(NamedTuple):
    compute: Callable[[Inputs], FeatureValues]
    item_features: Sequence[Feature]
    user_features: Sequence[Feature] = ()
