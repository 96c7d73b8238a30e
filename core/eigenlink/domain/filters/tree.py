"""A parsed filter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from eigenlink.errors import InvalidError

Scalar = bool | float | str
Operator = Literal["==", "!=", "<", "<=", ">", ">=", "in", "not in", "startswith", "endswith"]

# An item's own fields. An attribute of the same name is written as attributes.NAME.
OWN_FIELDS = "item", "url", "title", "tags", "published", "language", "group", "available"


class FilterError(InvalidError):
    def __init__(self, at: int, cause: str) -> None:
        super().__init__(f"filter, at character {at + 1}: {cause}")


@dataclass(frozen=True)
class Field:
    name: str
    is_own: bool
    is_current: bool = False  # of the request's item, and not of the one that is tested
    at: int = 0

    @property
    def key(self) -> str:
        """Tells an own field from an attribute of the same name."""
        return self.name if self.is_own else f".{self.name}"


@dataclass(frozen=True)
class Constant:
    value: Scalar | tuple[Scalar, ...]
    at: int = 0


@dataclass(frozen=True)
class Test:
    """A comparison. It is false if a value is missing, or is of another type than it needs."""

    left: Field | Constant
    operator: Operator
    right: Field | Constant


@dataclass(frozen=True)
class Not:
    inner: Expression


@dataclass(frozen=True)
class Joined:
    word: Literal["and", "or"]
    parts: tuple[Expression, ...]


Expression = Test | Not | Joined


def tests_in(expression: Expression) -> Iterator[Test]:
    if isinstance(expression, Test):
        yield expression
    else:
        for part in [expression.inner] if isinstance(expression, Not) else expression.parts:
            yield from tests_in(part)


def fields_in(expression: Expression) -> Iterator[Field]:
    sides = (side for test in tests_in(expression) for side in (test.left, test.right))
    return (side for side in sides if isinstance(side, Field))
