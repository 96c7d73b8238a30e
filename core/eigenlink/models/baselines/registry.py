"""Every method, by name."""

from typing import NamedTuple

from eigenlink.models.baselines.eigentaste import Eigentaste
from eigenlink.models.baselines.item_knn import ItemNeighbours
from eigenlink.models.baselines.mf import Factorisation
from eigenlink.models.baselines.neighbours import FeatureNeighbours, RawNeighbours
from eigenlink.models.baselines.one_class import OneClass
from eigenlink.models.baselines.popular import Popular
from eigenlink.models.baselines.progressive import Progressive
from eigenlink.models.baselines.ringo import MeanSquaredDifference, Pearson
from eigenlink.models.baselines.svd import PlainSvd
from eigenlink.models.interface import ListMethod, RatingMethod
from eigenlink.models.ranker import Ranker
from eigenlink.models.ratings import RatingModel


class Method(NamedTuple):
    model: type[ListMethod] | type[RatingMethod]
    summary: str

    @property
    def ranks(self) -> bool:
        return hasattr(self.model, "scorer")

    @property
    def rates(self) -> bool:
        return hasattr(self.model, "predict")


BASELINE = "popular"
METHODS = {
    BASELINE: Method(
        Popular, "The most visited items, at the site's pace; each item's mean rating"
    ),
    "svd": Method(PlainSvd, "The user's row through the truncated SVD, r·V·Vᵀ"),
    "progressive": Method(Progressive, "With k ratings, solve exactly for the first k features"),
    "neighbours": Method(FeatureNeighbours, "The nearest users by cosine in feature space"),
    "cosine": Method(RawNeighbours, "The nearest users by cosine on raw rows"),
    "pearson": Method(Pearson, "The nearest users by correlation of ratings"),
    "msd": Method(MeanSquaredDifference, "The nearest users by mean squared difference"),
    "item-knn": Method(ItemNeighbours, "The items nearest to the user's own"),
    "mf": Method(Factorisation, "Regularised factorisation of ratings, with biases"),
    "eigentaste": Method(Eigentaste, "Principal components of a gauge set, then clusters"),
    "one-class": Method(OneClass, "Weighted factorisation of visits alone"),
    "pmf": Method(RatingModel, "Probabilistic factorisation: the default for ratings"),
    "blend": Method(
        Ranker, "A ranker over latent features, counts and content: the default for lists"
    ),
}
