"""Redis's failures, as the product's own errors."""

import re

from redis import exceptions

from eigenlink.errors import (
    ConflictError,
    EigenlinkError,
    FullError,
    NotFoundError,
    OutdatedError,
    UnavailableError,
)

GRANTS = "~eigenlink:* ~rq:* &rq:* +@all -@dangerous +info +config|get +bgrewriteaof +bgsave"

# A provider has removed the command, or the ACL has stopped one inside a script.
_DENIAL = re.compile("unknown command|user executing the script|ACL failure in script")
_SCRIPT_ERRORS: dict[str, type[EigenlinkError]] = {
    "NOSITE": NotFoundError,
    "OUTDATED": OutdatedError,
    "LIMIT": ConflictError,
}


class MovedError(UnavailableError):
    """Another server of the cluster holds the key now. Nothing was done."""


class NoScriptError(UnavailableError):
    """The server has not been sent this script yet. Nothing was done."""


class DeniedError(UnavailableError):
    """The server's ACL or its provider forbids this command or key. Waiting will not help."""


class LoadingError(UnavailableError):
    """The server is reading its files, and will answer when it is done."""


class SilentError(UnavailableError):
    """The server did not answer in time."""


class WritesStoppedError(UnavailableError):
    """The server takes no writes at all, for want of disk space or replicas. Nothing was done."""


def refusal(error: exceptions.ResponseError) -> EigenlinkError:
    """For an error that Redis replied with."""
    match error:
        case exceptions.NoScriptError():
            return NoScriptError(str(error))
        case exceptions.OutOfMemoryError():
            return FullError("Redis is full: raise its maxmemory, or erase old data")
        case exceptions.MovedError():
            return MovedError("Redis is unavailable: the site has moved to another shard")
        case exceptions.AskError() | exceptions.TryAgainError():
            return UnavailableError("Redis is unavailable: the site is moving to another shard")
    code, _, cause = str(error).partition(" ")
    if code in _SCRIPT_ERRORS:
        return _SCRIPT_ERRORS[code](cause)
    if code in ("MISCONF", "NOREPLICAS"):
        return WritesStoppedError(f"Redis takes no writes: {cause}")
    if isinstance(error, exceptions.NoPermissionError) or _DENIAL.search(str(error)):
        return DeniedError(f"Redis forbids this ({str(error).strip()}): grant its user {GRANTS}")
    return UnavailableError(f"Redis is unavailable: {error}")


def unreachable(error: BaseException) -> UnavailableError:
    """For a failure to connect, or to get a reply."""
    message = f"Redis is unavailable: {error}"
    if "Hostname mismatch" in message or "IP address mismatch" in message:
        return DeniedError(f"{message}: use the host that its certificate names")
    if "CERTIFICATE_VERIFY_FAILED" in message:
        return DeniedError(
            f"{message}: if its certificate is self-signed or from your own authority, "
            "add ?ssl_ca_certs=FILE to REDIS_URL"
        )
    if isinstance(error, exceptions.BusyLoadingError):
        return LoadingError(message)
    if isinstance(error, exceptions.TimeoutError):
        return SilentError(message)
    return UnavailableError(message)
