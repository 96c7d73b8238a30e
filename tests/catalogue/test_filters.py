"""The filter's parser and its evaluation over columns, against a plain one."""

import json
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.catalogue.index import Catalogue
from eigenlink.catalogue.matching import matches
from eigenlink.domain.filters.checks import check_filter
from eigenlink.domain.filters.parser import parse_filter
from eigenlink.domain.filters.tree import FilterError
from eigenlink.domain.items import Entry
from eigenlink.domain.settings import Settings

TEXTS = st.sampled_from(["", "a", "ab", "B", 'q"\\', "1", "é😀"])
SCALARS = TEXTS | st.sampled_from([0, 1, 2.5, -3]) | st.booleans()
NAMES = st.sampled_from(["x", "y", "z z"])
ITEMS = st.dictionaries(NAMES, SCALARS | st.lists(TEXTS, max_size=2))
OPERANDS = (
    st.tuples(st.just("own"), NAMES)
    | st.tuples(st.just("current"), NAMES)
    | st.tuples(st.just("value"), SCALARS | st.lists(SCALARS, max_size=3))
)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPERATORS = st.sampled_from([*ORDERINGS, "==", "!=", "in", "not in", "startswith", "endswith"])
TREES = st.recursive(
    st.tuples(OPERATORS, st.tuples(st.just("own"), NAMES) | OPERANDS, OPERANDS),
    lambda inner: (
        st.tuples(st.just("not"), inner) | st.tuples(st.sampled_from(["and", "or"]), inner, inner)
    ),
    max_leaves=4,
)


def text_of(tree, within="or"):
    match tree:
        case "value", value:
            return json.dumps(value)
        case "own" | "current" as whose, name:
            return "current." * (whose == "current") + (f"`{name}`" if " " in name else name)
        case "not", inner:
            return f"not {text_of(inner, 'not')}"
        case "and" | "or" as word, left, right:
            text = f"{text_of(left, word)} {word} {text_of(right, word)}"
            return text if within in ("or", word) else f"({text})"
        case comparison, left, right:
            return f"{text_of(left)} {comparison} {text_of(right)}"


def plainly(tree, item, current):
    match tree:
        case "value", value:
            return value
        case "own" | "current" as whose, name:
            return (item if whose == "own" else current).get(name)
        case "not", inner:
            return not plainly(inner, item, current)
    word, a, b = tree[0], *(plainly(side, item, current) for side in tree[1:])
    if word in ("and", "or"):
        return (a and b) if word == "and" else (a or b)
    kinds = {float if type(side) is int else type(side) for side in (a, b)}
    if word in ("in", "not in"):
        if a is None or not isinstance(b, list):
            return False
        wanted = set(map(json.dumps, a if isinstance(a, list) else [a]))
        return wanted.isdisjoint(map(json.dumps, b)) == (word == "not in")
    if word in ("==", "!="):
        return kinds in ({float}, {str}, {bool}) and (a == b) == (word == "==")
    if word in ORDERINGS:
        return kinds in ({float}, {str}) and ORDERINGS[word](a, b)
    return kinds == {str} and getattr(a, word)(b)


@given(
    TREES, st.lists(ITEMS, min_size=6, max_size=6), st.lists(ITEMS, min_size=2, max_size=8), ITEMS
)
@settings(max_examples=700)
def test_columns_give_what_a_plain_evaluation_does(tree, first, later, current):
    catalogue, items, expression = Catalogue(Settings()), [], parse_filter(text_of(tree))
    for revision, changes in enumerate((first, later), 1):  # the second changes built columns
        new_ids = [str(number) for number in range(len(items), len(changes))]
        catalogue.update(
            new_ids, [(n, Entry(attributes=a)) for n, a in enumerate(changes)], revision
        )
        items[: len(changes)] = changes
        known = {f".{name}": value for name, value in current.items()}
        found = matches(catalogue.columns, expression, known, np.arange(len(items)))
        assert found.tolist() == [plainly(tree, item, current) for item in items]


WORDS = "price tags current . attributes not and or in ( ) [ ] , "
WORDS += "== < = startswith 1 -2e3 true 'a' \" ` \\ é"


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=2), max_size=9).map(" ".join))
@settings(max_examples=700)
def test_any_text_is_a_filter_or_an_error_that_says_where(text):
    try:
        check_filter(parse_filter(text), {"price": {"number"}})
    except FilterError as error:
        place = int(str(error).partition(":")[0].split()[-1])
    else:
        place = 1
    assert 1 <= place <= len(text) + 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("price <", "8: expected a name or a value, but found the end"),
        ("price = 5", "7: write == to compare"),
        ("brand == “Acme”", "10: write straight quotes"),
        ('brand == "Acme', "10: this quote is never closed"),
        ("brand == Acme", "10: no item has an attribute 'Acme'; text goes in quotes"),
        ("prise < 5", "1: no item has an attribute 'prise'; did you mean 'price'"),
        ('price < "5"', "1: < can't compare 'price' \\(a number\\) with text"),
        ("brand in [1]", "1: in can't compare"),
        ("not price", "5: 'price' \\(a number\\) must be compared"),
        ('published > "May"', "13: the date 'May' is not"),
        ("__import__('os')", "11: expected a comparison"),
        ("(" * 21 + "x" + ")" * 21, "21: a filter nests 20 deep"),
        (" or ".join(["price < 1"] * 65), "64 comparisons"),
        (" or ".join(['url startswith "a"'] * 11), "10 tests of how a text starts"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, cause):
    with pytest.raises(FilterError, match=cause):
        check_filter(parse_filter(text), {"price": {"number"}, "brand": {"text"}})
