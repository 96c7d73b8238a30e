"""Search and likeness by text, with latent semantic indexing."""

from eigenlink.models.text.fresh import FreshTexts
from eigenlink.models.text.index import TextIndex

__all__ = ["FreshTexts", "TextIndex"]
