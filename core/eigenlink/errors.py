"""What can go wrong. Each message is one sentence for the person who must act on it."""


class EigenlinkError(Exception):
    """A failure with a known cause: shown as its message, with no traceback."""


class InvalidError(EigenlinkError, ValueError):
    """The input is wrong, and sending it again will not help."""


class TooLargeError(InvalidError):
    """The input is past a stated limit of size."""


class NotFoundError(EigenlinkError):
    """The site or item does not exist."""


class ConflictError(EigenlinkError):
    """The request is sound, but does not fit the state that the site is in."""


class ForbiddenError(EigenlinkError):
    """The key is good, but may not do this."""


class UnavailableError(EigenlinkError):
    """Redis is down, slow or full. The same request may succeed later."""


class FullError(UnavailableError):
    """Redis has reached its memory limit, and takes no more writes."""


class OutdatedError(UnavailableError):
    """The site's settings or keys changed since this process read them. Nothing was written."""


class RewoundError(OutdatedError):
    """Redis has restarted or failed over, so the site must be opened again. Nothing was sent."""
