"""Settings, models and status."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from eigenlink.domain.fits import Fit
from eigenlink.domain.settings import Settings
from eigenlink.errors import InvalidError
from eigenlink.operations import settings
from eigenlink.operations.models import ask_refit, recent_fits, roll_back_model
from eigenlink.operations.status import Status, status_of
from eigenlink_service.http.call import Call
from eigenlink_service.http.endpoint import Nothing, Routes
from eigenlink_service.http.inputs import parsed

api = Routes()
_decode_changes = msgspec.json.Decoder(dict[str, Any]).decode


class ShownSettings(Settings, frozen=True, kw_only=True):
    public_key: str
    signing_secret: str


class Models(msgspec.Struct):
    model: str | None  # the one that serves
    models: list[Fit]  # newest first


class Rollback(msgspec.Struct, forbid_unknown_fields=True):
    model: Annotated[
        str | None, Meta(description="The model to go back from. With it, a retry is safe.")
    ] = None


@api.route("GET", "/v1/settings")
def get_settings(call: Call, query: Nothing) -> ShownSettings:
    """The site's settings, its public key and the secret that signs its tokens."""
    return ShownSettings(**msgspec.structs.asdict(call.site.settings), **_read_only(call))


@api.route("PATCH", "/v1/settings", body=Settings)
def change_settings(call: Call, body: bytes) -> ShownSettings:
    """Change settings. Those left out stay."""
    changes = parsed(_decode_changes, body)
    for name, value in _read_only(call).items():
        if changes.pop(name, value) != value:
            raise InvalidError(f"{name} is read-only")
    settings.change_settings(call.site, changes)
    return get_settings(call, Nothing())


@api.route("POST", "/v1/refit", status=202)
def refit(call: Call, query: Nothing) -> Status:
    """Ask for a refit.

    `refitting` is true from now until a fit of all events accepted so far has served or been
    refused.
    """
    ask_refit(call.site)
    return status_of(call.site)


@api.route("GET", "/v1/models")
def models(call: Call, query: Nothing) -> Models:
    """Recent fits, each compared with the model before it and with popularity."""
    fits = recent_fits(call.site)
    return Models(next((fit.model for fit in fits if fit.status == "serving"), None), fits)


@api.route("POST", "/v1/models/rollback")
def roll_back(call: Call, query: Rollback) -> Models:
    """Go back to the model before this one."""
    roll_back_model(call.site, query.model)
    return models(call, Nothing())


@api.route("GET", "/v1/status")
def status(call: Call, query: Nothing) -> Status:
    """What the site holds, and what its workers are doing."""
    return status_of(call.site)


def _read_only(call: Call) -> dict[str, Any]:
    config = call.site.config
    return {"public_key": config.keys.public, "signing_secret": config.signing_secret}
