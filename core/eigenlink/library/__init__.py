"""The service's models in your own process, with ids and without Redis or HTTP."""

from eigenlink.library.recommender import Predicted, Recommender, Scored

__all__ = ["Predicted", "Recommender", "Scored"]
