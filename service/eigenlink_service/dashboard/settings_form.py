"""Settings as the text of a form's fields, and edits to that text as changes to the settings."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from eigenlink.domain.ids import is_url, item_id, origin_of, shown
from eigenlink.domain.settings import Settings
from eigenlink.errors import InvalidError
from eigenlink_service.dashboard.wording import trimmed

Form = Mapping[str, str]


class FormField(NamedTuple):
    read: Callable[[str], Any]  # the whole text, or each line of a list
    rule: str  # what the owner is told of a wrong value
    is_list: bool = False


def read_address(typed: str) -> str:
    """A web address, with or without its scheme."""
    text = trimmed(typed)
    try:
        address = item_id(text if "://" in text else f"https://{text}")
    except InvalidError:
        address = ""
    if not is_url(address) or "*" in address:
        raise InvalidError(f"{shown(text)} is not a web address such as https://example.org")
    return address


def read_origin(typed: str) -> str:
    """The origin of any address on a site."""
    return origin_of(read_address(typed))


def _weight(line: str) -> tuple[str, float]:
    name, weight = line.split("=")
    return name.strip(), float(weight)


def _days(text: str) -> float | None:
    return float(text) if text else None


_DAYS_RULE = "Give a number of days above 0 and up to 36,500, or leave it empty."
FIELDS = {
    "allowed_origins": FormField(
        read_origin, "Write up to 100 addresses, one a line, such as https://example.org.", True
    ),
    "exclude_patterns": FormField(
        str, "Write up to 250 patterns, one a line, each of at most 300 characters.", True
    ),
    "event_weights": FormField(
        _weight,
        "Write up to 50 lines such as share = 3. A name starts with a letter from a to z, and "
        "has up to 40 such letters, digits, hyphens or underscores, with no spaces. A worth is "
        "between -100 and 100.",
        True,
    ),
    "min_visitors": FormField(int, "Give a whole number from 0 to 10,000."),
    "catalogue_only": FormField(bool, "Turn it on or off."),
    "auto_refit": FormField(bool, "Turn it on or off."),
    "max_age": FormField(_days, _DAYS_RULE),
    "retention_days": FormField(_days, _DAYS_RULE),
    "control_share": FormField(
        lambda text: float(text or 0) / 100, "Give a percentage from 0 to 100."
    ),
    "rating_scale": FormField(
        lambda text: [float(end) for end in text.split("to")],
        "Write the lowest rating and then the highest, such as 1 to 5, each within a million of 0.",
    ),
}


def as_form(settings: Settings) -> dict[str, str]:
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


def changes_of(settings: Settings, was: Form, form: Form) -> tuple[dict[str, Any], dict[str, str]]:
    """What the owner's edits change in these settings, and by field, what is wrong with them.

    `was` is the form as its page was opened. The settings may have changed since, so a field that
    was not edited is left alone, and so is each line of a list that was not added or removed.
    """
    changes, errors = {}, {}
    for name, text in form.items():
        if set(_lines(text)) != set(_lines(was[name])):
            try:
                changes[name] = _edited(settings, name, was[name], text)
            except InvalidError as error:
                errors[name] = str(error)
    return changes, errors


def added_lines(was: str, text: str) -> list[str]:
    old = set(_lines(was))
    return [line for line in _lines(text) if line not in old]


def _edited(settings: Settings, name: str, was: str, text: str) -> Any:
    field = FIELDS[name]

    def checked(lines: list[str], culprit: str) -> Any:
        try:
            values = [field.read(line) for line in lines]
            value = dict(values) if name == "event_weights" else values
            settings.changed({name: value if field.is_list else values[0]})
        except ValueError:
            raise InvalidError(f"{culprit} will not do. {field.rule}") from None
        return value if field.is_list else values[0]

    if not field.is_list:
        return checked([trimmed(text)], shown(trimmed(text)) if text else "An empty field")
    added, removed = added_lines(was, text), added_lines(text, was)
    for line in added:
        checked([line], shown(line))
    kept = added_lines("\n".join(removed), as_form(settings)[name])
    return checked(list(dict.fromkeys(kept + added)), "So long a list")


def _lines(text: str) -> list[str]:
    return list(filter(None, map(trimmed, text.splitlines())))
