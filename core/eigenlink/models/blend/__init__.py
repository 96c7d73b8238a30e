"""The default list method: many signals, blended as the site's own events teach."""

from eigenlink.models.blend.judging import Holdout
from eigenlink.models.blend.model import Blend

__all__ = ["Blend", "Holdout"]
