"""A filter as rows of a field, a comparison and a value, for an owner who writes no expression."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from eigenlink.domain.filters.checks import Kinds
from eigenlink.domain.filters.parser import parse_filter
from eigenlink.domain.filters.tree import Constant, Field, Joined, Test
from eigenlink.domain.ids import shown
from eigenlink.errors import InvalidError

OWN_FIELDS = {"tags": "tags", "url": "address", "language": "language"}  # each with its label
# Each comparison's words, with its operator and whether it is with the current page's value.
COMPARISONS = {
    "is": ("==", False),
    "is not": ("!=", False),
    "is under": ("<", False),
    "is over": (">", False),
    "starts with": ("startswith", False),
    "is the same as this page’s": ("==", True),
    "differs from this page’s": ("!=", True),
    "is under this page’s": ("<", True),
    "is over this page’s": (">", True),
}
_FOR_LISTS = {"==": "in", "!=": "not in"}
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


class Condition(NamedTuple):
    field: str = ""  # see `Field.key`
    comparison: str = "is"
    value: str = ""


def field_choices(kinds: Kinds) -> dict[str, str]:
    return {f".{name}": name for name in sorted(kinds)} | OWN_FIELDS


def expression_of(conditions: Iterable[Condition], kinds: Kinds) -> str:
    return " and ".join(_test_of(each, kinds) for each in conditions if each.field)


def conditions_of(text: str, kinds: Kinds) -> list[Condition] | None:
    """None if rows can't say what this expression does."""
    if not text:
        return []
    tree = parse_filter(text)
    parts = tree.parts if isinstance(tree, Joined) and tree.word == "and" else [tree]
    rows = [row for part in parts if isinstance(part, Test) and (row := _condition_of(part))]
    try:
        return rows if rows and expression_of(rows, kinds) == text else None
    except InvalidError:
        return None


def _test_of(condition: Condition, kinds: Kinds) -> str:
    key, words, value = condition
    if words not in COMPARISONS or key not in field_choices(kinds):
        raise InvalidError(f"{shown(key.lstrip('.'))} {shown(words)} is not among the choices")
    operator, is_with_current = COMPARISONS[words]
    own = kinds[key[1:]] if key.startswith(".") else {"list" if key == "tags" else "text"}
    name = _name_of(key)
    if "list" in own and operator in _FOR_LISTS:
        other = (
            f"current.{name}" if is_with_current else f"[{json.dumps(value, ensure_ascii=False)}]"
        )
        return f"{name} {_FOR_LISTS[operator]} {other}"
    if is_with_current:
        return f"{name} {operator} current.{name}"
    typed: bool | float | str = value
    if "boolean" in own and value.lower() in _FLAGS:
        typed = _FLAGS[value.lower()]
    elif "number" in own and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", value):
        typed = float(value) if "." in value else int(value)
    elif "text" not in own:
        wanted = "a number, such as 49.90" if "number" in own else "yes or no"
        raise InvalidError(f"{key[1:]} needs {wanted}, and not {shown(value)}")
    return f"{name} {operator} {json.dumps(typed, ensure_ascii=False)}"


def _name_of(key: str) -> str:
    """An attribute's name, as plainly as the parser will still take it for that."""
    name = key.removeprefix(".")
    for spelling in name, f"`{name}`":
        with suppress(InvalidError):
            test = parse_filter(spelling)
            if isinstance(test, Test) and test.left == Field(name, name == key):
                return spelling
    return f"attributes.`{name}`"


def _condition_of(test: Test) -> Condition | None:
    operator = {among: plain for plain, among in _FOR_LISTS.items()}.get(
        test.operator, test.operator
    )
    wanted = operator, isinstance(test.right, Field)
    words = next((words for words, meaning in COMPARISONS.items() if meaning == wanted), None)
    if not (words and isinstance(test.left, Field)):
        return None
    value = test.right.value if isinstance(test.right, Constant) else ""
    value = value[0] if isinstance(value, tuple) and value else value
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return Condition(
        test.left.key, words, f"{value:.15g}" if isinstance(value, float) else str(value)
    )
