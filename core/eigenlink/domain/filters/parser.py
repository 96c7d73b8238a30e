"""From a filter's text to its tree, by recursive descent.

any      = all { "or" all }
all      = negation { "and" negation }
negation = "not" negation | "(" any ")" | operand { operator operand }
operand  = [ "current." ] [ "attributes." ] name | scalar | "[" [ scalar { "," scalar } ] "]"
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple, cast, get_args

from eigenlink.domain.filters.tree import (
    OWN_FIELDS,
    Constant,
    Expression,
    Field,
    FilterError,
    Joined,
    Not,
    Operator,
    Scalar,
    Test,
)
from eigenlink.domain.ids import shown
from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError

MAX_CHARACTERS, MAX_TESTS, MAX_DEPTH = 8000, 64, 20

_TOKEN = re.compile(
    r"""(?P<number>-?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    |(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<word>\w+)|(?P<quoted>`[^`]+`)|(?P<sign>[=!<>]=|[<>()\[\],.])|(?P<other>\S)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_OPERATORS = frozenset(get_args(Operator))
_KEYWORDS = _OPERATORS | {"and", "or", "not", "true", "false", "null"}
_HINTS = {"=": "write == to compare", "&": "write and", "|": "write or", "!": "write not"} | (
    dict.fromkeys("\"'`", "this quote is never closed")
    | dict.fromkeys("“”‘’", 'write straight quotes, as in "text"')
)


class _Token(NamedTuple):
    kind: str
    text: str
    at: int


@lru_cache(1024)
def parse_filter(text: str) -> Expression:
    if len(text) > MAX_CHARACTERS:
        raise FilterError(MAX_CHARACTERS, f"a filter has {MAX_CHARACTERS:,} characters at most")
    return _Parser(text).parse()


class _Parser:
    def __init__(self, text: str) -> None:
        found = [_Token(str(m.lastgroup), m[0], m.start()) for m in _TOKEN.finditer(text)]
        self._tokens = [_Token("end", "", len(text)), *reversed(found)]
        self._tests = self._depth = 0

    def parse(self) -> Expression:
        expression = self._any()
        if self._next.kind != "end":
            raise self._expected("a comparison, `and` or `or`")
        return expression

    @property
    def _next(self) -> _Token:
        return self._tokens[-1]

    def _takes(self, text: str) -> bool:
        if is_next := self._next.text.lower() == text:
            self._tokens.pop()
        return is_next

    def _expected(self, what: str) -> FilterError:
        kind, text, at = self._next
        found = "the end" if kind == "end" else shown(text)
        return FilterError(at, _HINTS.get(text) or f"expected {what}, but found {found}")

    def _any(self) -> Expression:
        return self._joined("or", lambda: self._joined("and", self._negation))

    def _joined(self, word: Literal["and", "or"], part: Callable[[], Expression]) -> Expression:
        parts = [part()]
        while self._takes(word):
            parts.append(part())
        return Joined(word, tuple(parts)) if parts[1:] else parts[0]

    def _negation(self) -> Expression:
        if self._next.text.lower() not in ("not", "("):
            return self._comparison()
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise FilterError(self._next.at, f"a filter nests {MAX_DEPTH} deep at most")
        if self._tokens.pop().text != "(":
            inner: Expression = Not(self._negation())
        elif (inner := self._any()) and not self._takes(")"):
            raise self._expected("`)`")
        self._depth -= 1
        return inner

    def _comparison(self) -> Expression:
        """A name alone tests for true, and 10 < price < 50 is two tests."""
        left, tests = self._operand(), list[Test]()
        while operator := self._operator():
            tests.append(self._test(left, operator, left := self._operand()))
        if not tests and isinstance(left, Constant) and not isinstance(left.value, bool):
            raise self._expected("a comparison such as ==, < or in")
        tests = tests or [self._test(left, "==", Constant(True, left.at))]
        return Joined("and", tuple(tests)) if tests[1:] else tests[0]

    def _test(self, left: Field | Constant, operator: Operator, right: Field | Constant) -> Test:
        self._tests += 1
        if self._tests > MAX_TESTS:
            raise FilterError(left.at, f"a filter has {MAX_TESTS} comparisons at most")
        return Test(_as_time(left, right), operator, _as_time(right, left))

    def _operator(self) -> Operator | None:
        if self._takes("not"):
            if not self._takes("in"):
                raise self._expected("`in`")
            return "not in"
        is_operator = self._next.text.lower() in _OPERATORS
        return cast(Operator, self._tokens.pop().text.lower()) if is_operator else None

    def _operand(self) -> Field | Constant:
        kind, text, at = self._next
        if self._takes("["):
            values = []
            while not self._takes("]"):
                values.append(self._scalar())
                if not self._takes(",") and self._next.text != "]":
                    raise self._expected("`,` or `]`")
            return Constant(tuple(values), at)
        if kind == "quoted" or (kind == "word" and text.lower() not in _KEYWORDS):
            is_current, is_attribute = (
                self._takes_prefix("current"),
                self._takes_prefix("attributes"),
            )
            if self._next.kind not in ("word", "quoted"):
                raise self._expected("a name")
            name = self._tokens.pop().text.strip("`")
            return Field(name, name in OWN_FIELDS and not is_attribute, is_current, at)
        return Constant(self._scalar("a name or a value"), at)

    def _takes_prefix(self, word: str) -> bool:
        if is_next := [token.text for token in self._tokens[-2:]] == [".", word]:
            del self._tokens[-2:]
        return is_next

    def _scalar(self, expected: str = "a number, true, false or quoted text") -> Scalar:
        kind, text, _ = self._next
        if kind == "number" and math.isfinite(float(text)):
            value: Scalar = float(text)
        elif kind == "text":
            # As in JSON, a character past U+FFFF may be escaped as two halves.
            halves = _ESCAPE.sub(_unescaped, text[1:-1]).encode("utf-16", "surrogatepass")
            value = halves.decode("utf-16", "replace")
        elif text.lower() in ("true", "false"):
            value = text.lower() == "true"
        else:
            raise self._expected(expected)
        self._tokens.pop()
        return value


def _unescaped(escape: re.Match[str]) -> str:
    text = escape[1]
    return chr(int(text[1:], 16)) if text[1:] else {"n": "\n", "r": "\r", "t": "\t"}.get(text, text)


def _as_time(side: Field | Constant, other: Field | Constant) -> Field | Constant:
    """`published` is in Unix seconds, and may be compared with a date in ISO 8601."""
    is_date = isinstance(other, Field) and other.key == "published"
    if not (is_date and isinstance(side, Constant) and isinstance(side.value, str)):
        return side
    try:
        return Constant(parse_time(side.value, "the date") / 1000, side.at)
    except InvalidError as error:
        raise FilterError(side.at, str(error)) from None
