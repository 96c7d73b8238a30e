"""The settings: showing them, and saving what was edited."""

from flask import request
from werkzeug import Response

from eigenlink.domain.patterns import DEFAULT_EXCLUDE_PATTERNS, why_never_matches
from eigenlink.errors import InvalidError
from eigenlink.operations.retention import count_expired
from eigenlink.operations.settings import change_settings
from eigenlink.operations.status import status_of
from eigenlink_service.dashboard.pages import Visit, done
from eigenlink_service.dashboard.settings_form import (
    FIELDS,
    Form,
    added_lines,
    as_form,
    changes_of,
)
from eigenlink_service.dashboard.views import patterns


def settings(visit: Visit) -> Response:
    form = as_form(visit.site.settings)
    return _page(visit, form, form, {})


def save(visit: Visit) -> Response:
    site, current = visit.site, as_form(visit.site.settings)
    # A hidden field stands before each checkbox, so the last value is the one that counts.
    form = {name: values[-1] for name, values in request.form.lists() if name in FIELDS}
    if "exclude_patterns" in form:  # the page shows them in two boxes
        form["exclude_patterns"] += f"\n{request.form.get('built_in_patterns', '')}"
    was = {name: request.form.get(f"was-{name}", text) for name, text in current.items()}
    changes, errors = changes_of(site.settings, was, form)
    if errors or "back" in request.form:
        return _page(visit, was, was | form, errors)
    if expired := _unconfirmed_loss(visit, changes.get("retention_days")):
        days, held = changes["retention_days"], status_of(site).events
        return visit.page("retention", was=was, form=form, days=days, expired=expired, held=held)
    try:
        visit.once(lambda: change_settings(site, changes))
    except InvalidError as error:
        return _page(visit, was, was | form, {}, str(error))
    if added := added_lines(was["exclude_patterns"], form.get("exclude_patterns", "")):
        return patterns.after_adding(visit, added)
    return done("settings", "saved")


def _unconfirmed_loss(visit: Visit, days: float | None) -> int:
    """How many events a shorter retention would delete, unless the owner has agreed to it."""
    before = visit.site.settings.retention_days
    if days is None or (before and days >= before) or "confirmed" in request.form:
        return 0
    return count_expired(visit.site, days)


def _page(
    visit: Visit, was: Form, form: Form, errors: dict[str, str], error: str | None = None
) -> Response:
    settings = visit.site.settings
    useless = {
        pattern: why
        for pattern in settings.exclude_patterns
        if (why := why_never_matches(pattern, settings.allowed_origins))
    }
    lines = form["exclude_patterns"].splitlines()
    return visit.page(
        "settings",
        400 if errors or error else 200,
        was=was,
        form=form,
        errors=errors,
        error=error,
        useless=useless,
        own_patterns=[line for line in lines if line and line not in DEFAULT_EXCLUDE_PATTERNS],
        built_in_patterns=[line for line in lines if line in DEFAULT_EXCLUDE_PATTERNS],
    )
