"""Evaluating a filter over the catalogue's columns."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from eigenlink.catalogue.columns import Column, Columns
from eigenlink.domain.attributes import kind_of
from eigenlink.domain.filters.tree import Constant, Expression, Field, Joined, Not, Operator, Test
from eigenlink.domain.items import tag_key
from eigenlink.models.events import Bools, Ints

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "startswith": str.startswith,
    "endswith": str.endswith,
}


def matches(
    columns: Columns, expression: Expression, current: Mapping[str, Any], items: Ints
) -> Bools:
    """Which of these items pass. `current` has the request's item's fields, by `Field.key`."""
    if isinstance(expression, Not):
        return ~matches(columns, expression.inner, current, items)
    if not isinstance(expression, Joined):
        return _tested(columns, expression, current, items)
    first, *others = expression.parts
    passes = matches(columns, first, current, items)
    for part in others:  # each is asked only about the items that are still undecided
        undecided = np.flatnonzero(passes if expression.word == "and" else ~passes)
        passes[undecided] = matches(columns, part, current, items.take(undecided))
    return passes


def holds(left: Any, comparison: Operator, right: Any) -> bool:
    """One comparison of two values. A list is `in` another if they share a member."""
    if left is None or right is None:
        return False
    if comparison in ("in", "not in"):
        if not isinstance(right, tuple):
            return False
        wanted = left if isinstance(left, tuple) else [left]
        is_found = any(holds(each, "==", member) for each in wanted for member in right)
        return is_found == (comparison == "in")
    kinds = ["text"] if comparison.endswith("with") else ["text", "number"]
    kinds += ["boolean"] if comparison in ("==", "!=") else []
    return kind_of(left) == kind_of(right) in kinds and bool(_COMPARISONS[comparison](left, right))


def _tested(columns: Columns, test: Test, current: Mapping[str, Any], items: Ints) -> Bools:
    sides = test.left, test.right
    has_tags = any(isinstance(side, Field) and side.key == "tags" for side in sides)

    def read(side: Field | Constant) -> Any:
        if isinstance(side, Field) and not side.is_current:
            return columns.get(side.key)
        value = side.value if isinstance(side, Constant) else current.get(side.key)
        value = tuple(value) if isinstance(value, list) else value
        return _as_tag(value) if has_tags else value

    left, right = map(read, sides)
    if isinstance(left, Column) and isinstance(right, Column):
        return _of_two_columns(left, test.operator, right, items, has_tags)
    if left is None or right is None or not isinstance(left, Column) | isinstance(right, Column):
        return np.full(len(items), holds(left, test.operator, right))
    column, value = (left, right) if isinstance(left, Column) else (right, left)
    if test.operator in ("in", "not in") and not (has_tags and column is not columns.get("tags")):
        return _of_membership(column, test.operator == "in", value, column is left, items)
    if test.operator == "==" and isinstance(value, bool | str):
        return column.is_any_of(items, [value])
    if kind_of(value) == "number" and not has_tags:
        numbers = column.numbers.take(items)
        pair = (numbers, value) if column is left else (value, numbers)
        return _of_numbers(*pair, test.operator, numbers)

    def passes(own: Any) -> bool:
        own = _as_tag(own) if has_tags else own
        return (
            holds(own, test.operator, value) if column is left else holds(value, test.operator, own)
        )

    if test.operator == "!=" and isinstance(value, bool | str):
        return _is_of_kind(column, kind_of(value), items) & ~column.is_any_of(items, [value])
    return column.passes(items, (test.operator, column is left, has_tags, repr(value)), passes)


def _of_numbers(left: Any, right: Any, comparison: Operator, *present: Any) -> Bools:
    """NaN stands for what is missing, and is unequal to everything."""
    if comparison.endswith(("with", "in")):
        return np.zeros(len(present[0]), bool)
    passes: Bools = _COMPARISONS[comparison](left, right)
    return passes & ~np.isnan(sum(present)) if comparison == "!=" else passes


def _of_membership(column: Column, is_in: bool, value: Any, is_left: bool, items: Ints) -> Bools:
    if is_left and not isinstance(value, tuple):
        return np.zeros(len(items), bool)
    values = value if isinstance(value, tuple) else (value,)
    is_found = column.holds_any_of(items, values)
    if not is_left:
        return is_found if is_in else _is_of_kind(column, "list", items) & ~is_found
    is_found |= column.is_any_of(items, values)
    if numbers := [each for each in values if kind_of(each) == "number"]:
        is_found |= np.isin(column.numbers.take(items), numbers)
    if is_in:
        return is_found
    return ((column.codes.take(items) > 0) | ~np.isnan(column.numbers.take(items))) & ~is_found


def _of_two_columns(
    left: Column, comparison: Operator, right: Column, items: Ints, has_tags: bool
) -> Bools:
    numbers = left.numbers.take(items), right.numbers.take(items)
    passes = _of_numbers(*numbers, comparison, *numbers)
    # Each distinct pair of other values is tested once. A number is in no list of texts.
    codes = left.codes.take(items).astype(np.int64) << 32 | right.codes.take(items)
    pairs, places = np.unique(codes, return_inverse=True)
    fold = _as_tag if has_tags else lambda value: value
    verdicts = [
        holds(fold(left.values[pair >> 32]), comparison, fold(right.values[pair & 0xFFFFFFFF]))
        for pair in pairs.tolist()
    ]
    if comparison == "not in":
        passes |= ~np.isnan(numbers[0]) & _is_of_kind(right, "list", items)
    passes |= np.array(verdicts, bool).take(places)
    return passes


def _is_of_kind(column: Column, kind: str, items: Ints) -> Bools:
    return column.passes(items, kind, lambda value: value is not None and kind_of(value) == kind)


def _as_tag(value: Any) -> Any:
    """Tags compare without regard to case."""
    if isinstance(value, tuple):
        return tuple(map(_as_tag, value))
    return tag_key(value) if isinstance(value, str) else value
