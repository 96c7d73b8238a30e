"""Whether a filter makes sense for a site: its names exist, and its types fit."""

import difflib
from collections.abc import Mapping, Set
from itertools import product

from eigenlink.domain.attributes import Kind, is_private, kind_of
from eigenlink.domain.filters.tree import (
    OWN_FIELDS,
    Constant,
    Expression,
    Field,
    FilterError,
    Operator,
    Test,
    tests_in,
)
from eigenlink.domain.ids import shown

MAX_SLOW_TESTS = 10  # those that may have to look at every distinct text
Kinds = Mapping[str, Set[Kind]]  # by attribute: every kind of value that an item has had for it

_OWN_KINDS: dict[str, Kind] = {"tags": "list", "published": "number", "available": "boolean"}
_WORDS = {"number": "a number", "text": "text", "boolean": "true or false", "list": "a list"}


def check_filter(expression: Expression, kinds: Kinds, public: bool = False) -> None:
    slow = 0
    for test in tests_in(expression):
        left, right = (_kinds_of(side, kinds, public) for side in (test.left, test.right))
        members = _member_kinds(test.right)
        if not any(_fits(a, test.operator, b, members) for a, b in product(left, right)):
            raise FilterError(test.left.at, _misfit(test, left, right))
        slow += _is_slow(test, left | right)
        if slow > MAX_SLOW_TESTS:
            cause = (
                f"a filter has {MAX_SLOW_TESTS} tests of how a text starts, ends or sorts at most"
            )
            raise FilterError(test.left.at, cause)


def _kinds_of(side: Field | Constant, kinds: Kinds, public: bool) -> Set[Kind]:
    if isinstance(side, Constant):
        return {kind_of(side.value)}
    if side.is_own:
        return {_OWN_KINDS.get(side.name, "text")}
    if public and is_private(side.name):
        raise FilterError(side.at, f"{shown(side.name)} is private, and needs the secret key")
    if side.name not in kinds:
        known = [*OWN_FIELDS, *(name for name in kinds if not is_private(name))]
        near = difflib.get_close_matches(side.name[:100], known[:1000], 1)
        hint = f"did you mean {shown(near[0])}?" if near else "text goes in quotes"
        raise FilterError(side.at, f"no item has an attribute {shown(side.name)}; {hint}")
    return kinds[side.name]


def _member_kinds(side: Field | Constant) -> Set[Kind]:
    """An item's lists hold only text."""
    if isinstance(side, Constant) and isinstance(side.value, tuple):
        return set(map(kind_of, side.value))
    return {"text"}


def _fits(left: Kind, operator: Operator, right: Kind, members: Set[Kind]) -> bool:
    match operator:
        case "in" | "not in":
            return right == "list" and (
                not members or ("text" if left == "list" else left) in members
            )
        case "==" | "!=":
            return left == right != "list"
        case "startswith" | "endswith":
            return left == right == "text"
        case _:
            return left == right and left in ("number", "text")


def _is_slow(test: Test, kinds: Set[Kind]) -> bool:
    columns = sum(isinstance(s, Field) and not s.is_current for s in (test.left, test.right))
    is_lookup = columns < 2 and test.operator in ("==", "!=", "in", "not in")
    return not is_lookup and kinds != {"number"}


def _misfit(test: Test, left: Set[Kind], right: Set[Kind]) -> str:
    def described(side: Field | Constant, kinds: Set[Kind]) -> str:
        what = " or ".join(_WORDS[kind] for kind in sorted(kinds))
        return f"{shown(side.name)} ({what})" if isinstance(side, Field) else what

    if test.right == Constant(True, test.left.at):
        return f"{described(test.left, left)} must be compared with something"
    one, other = described(test.left, left), described(test.right, right)
    return f"{test.operator} can't compare {one} with {other}"
