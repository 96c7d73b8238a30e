"""Search and likeness by text, with latent semantic indexing."""

from eigenlink.models.content.fresh import FreshTexts
from eigenlink.models.content.index import TextIndex

__all__ = ["FreshTexts", "TextIndex"]
