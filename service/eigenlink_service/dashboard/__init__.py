"""The owner's pages, at /dashboard."""

from eigenlink_service.dashboard.sessions import sign_in
from eigenlink_service.dashboard.wiring import blueprint

__all__ = ["blueprint", "sign_in"]
