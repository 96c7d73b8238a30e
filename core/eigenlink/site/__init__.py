"""A site as one process knows it: its store, and a copy of what every read needs."""

from eigenlink.site.registry import Sites
from eigenlink.site.site import Site

__all__ = ["Site", "Sites"]
