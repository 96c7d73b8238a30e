"""A process's read-only copy of a site, and how it keeps up with Redis."""

from eigenlink.replica.site import SiteReplica
from eigenlink.replica.sites import Sites

__all__ = ["SiteReplica", "Sites"]
