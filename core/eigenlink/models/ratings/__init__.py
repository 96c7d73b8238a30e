"""Predicted ratings with intervals, by probabilistic matrix factorisation."""

from eigenlink.models.ratings.model import RatingModel

__all__ = ["RatingModel"]
