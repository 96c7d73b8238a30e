"""What items' own words say: for search, and as candidates and features of the ranker."""

from eigenlink.models.content.live import NO_CONTENT, Content
from eigenlink.models.content.model import ContentModel
from eigenlink.models.content.terms import Document

__all__ = ["NO_CONTENT", "Content", "ContentModel", "Document"]
