"""The ranker, which users know as `blend`: a small MLP over many features of each candidate."""

from eigenlink.models.ranker.model import Ranker
from eigenlink.models.ranker.validation import Holdout

__all__ = ["Holdout", "Ranker"]
