"""The first-run checklist, and the settings."""

from collections.abc import Callable
from typing import Any

from flask import request
from werkzeug import Response

from eigenlink.errors import InvalidError
from eigenlink.ids import is_url, item_id, origin_of, shown
from eigenlink.settings import Settings
from eigenlink.site.status import status_of
from eigenlink.stats.rejections import refused_origin
from eigenlink_service.dashboard.pages import Visit, done
from eigenlink_service.dashboard.sessions import is_behind_tls


def setup(visit: Visit) -> Response:
    return visit.page("setup", is_home=False, **checklist(visit))


def checklist(visit: Visit) -> dict[str, Any]:
    site = visit.site
    knocking = (refused_origin(each.cause) for each in site.store.stats.rejections())
    return {
        "status": status_of(site.store),
        "service": f"{'https' if is_behind_tls() else 'http'}://{request.host}",
        "public_key": site.config.keys.public,
        "refused": [o for o in knocking if o and o not in site.settings.allowed_origins][:3],
    }


def add_origin(visit: Visit) -> Response:
    """Takes any address on the site, with or without its scheme."""
    typed = request.form["origin"].strip()
    try:
        address = item_id(typed if "://" in typed else f"https://{typed}", "the address")
        origin = origin_of(address) if is_url(address) else address
        visit.site.change_settings(
            {"allowed_origins": [*visit.site.settings.allowed_origins, origin]}
        )
    except InvalidError as error:
        return visit.page("setup", 400, is_home=False, error=str(error), **checklist(visit))
    return done("setup", "origin")


def settings(visit: Visit) -> Response:
    return visit.page("settings", form=_as_form(visit.site.settings))


def save(visit: Visit) -> Response:
    # A hidden field stands before each checkbox, so the last value is the one that counts.
    form = {name: values[-1].strip() for name, values in request.form.lists() if name in _READERS}
    try:
        visit.site.change_settings({name: _read(name, text) for name, text in form.items()})
    except InvalidError as error:
        return visit.page(
            "settings", 400, form=_as_form(visit.site.settings) | form, error=str(error)
        )
    return done("settings", "saved")


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _weights(text: str) -> dict[str, float]:
    pairs = (line.split("=") for line in _lines(text))
    return {name.strip(): float(weight) for name, weight in pairs}


def _days(text: str) -> float | None:
    return float(text) if text else None


_READERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "allowed_origins": (_lines, "one address a line"),
    "exclude_patterns": (_lines, "one pattern a line"),
    "min_visitors": (int, "a whole number"),
    "catalogue_only": (bool, "on or off"),
    "auto_refit": (bool, "on or off"),
    "max_age": (_days, "a number of days"),
    "retention_days": (_days, "a number of days"),
    "control_share": (lambda text: float(text or 0) / 100, "a percentage"),
    "rating_scale": (lambda text: [float(end) for end in text.split("to")], "like 1 to 5"),
    "event_weights": (_weights, "like purchase = 5, one a line"),
}


def _read(name: str, text: str) -> Any:
    read, expected = _READERS[name]
    try:
        return read(text)
    except ValueError:
        raise InvalidError(f"{name} must be {expected}, not {shown(text)}") from None


def _as_form(settings: Settings) -> dict[str, str]:
    return {
        "allowed_origins": "\n".join(settings.allowed_origins),
        "exclude_patterns": "\n".join(settings.exclude_patterns),
        "min_visitors": str(settings.min_visitors),
        "catalogue_only": "on" * settings.catalogue_only,
        "auto_refit": "on" * settings.auto_refit,
        "max_age": f"{settings.max_age:.12g}" if settings.max_age else "",
        "retention_days": f"{settings.retention_days:.12g}" if settings.retention_days else "",
        "control_share": f"{settings.control_share * 100:.12g}",
        "rating_scale": "{:.12g} to {:.12g}".format(*settings.rating_scale),
        "event_weights": "\n".join(f"{k} = {v:.12g}" for k, v in settings.event_weights.items()),
    }
