"""All that one refit makes. A request uses one such model throughout."""

from dataclasses import dataclass

from eigenlink.models.blend import Blend
from eigenlink.models.methods.svd import PlainSvd
from eigenlink.models.onboarding import Onboarding
from eigenlink.models.ratings import RatingModel
from eigenlink.models.text import TextIndex


@dataclass(frozen=True)
class Model:
    blend: Blend
    ratings: RatingModel
    svd: PlainSvd
    onboarding: Onboarding
    text: TextIndex
    sequence: int  # of the last event that it was fitted on
    catalogue: int  # the revision whose words `text` holds
