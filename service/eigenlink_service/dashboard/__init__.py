"""The owner's pages: /dashboard and /docs."""

from eigenlink_service.dashboard.sessions import sign_in

__all__ = ["sign_in"]
