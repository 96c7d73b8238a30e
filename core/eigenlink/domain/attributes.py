"""An item's attributes: a flat object of the site's own, such as price, brand and size."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta

MAX_ATTRIBUTES = 200  # of one item
LONGEST_TERM = 100  # longer text is no category that items share
_LARGEST = 2**53  # beyond it, a double can't hold every whole number

Value = bool | int | float | str | list[str]
Kind = Literal["number", "text", "boolean", "list"]
AttributeName = Annotated[str, Meta(min_length=1, max_length=100)]
_Text = Annotated[str, Meta(max_length=2048)]
AttributeValue = (
    bool
    | Annotated[int, Meta(ge=-_LARGEST, le=_LARGEST)]
    | Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)]
    | _Text
    | Annotated[list[_Text], Meta(max_length=200)]
)
AttributeChanges = Annotated[
    dict[AttributeName, AttributeValue | None], Meta(max_length=MAX_ATTRIBUTES)
]


def is_private(name: str) -> bool:
    """Whether the public key and the ranker are kept from this attribute."""
    return name.startswith("_")


def public_attributes(attributes: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in attributes.items() if not is_private(name)}


def kind_of(value: object) -> Kind:
    if isinstance(value, bool | str):
        return "boolean" if isinstance(value, bool) else "text"
    return "list" if isinstance(value, list | tuple) else "number"


def attribute_terms(attributes: Mapping[str, Value]) -> list[tuple[str, str]]:
    """What the ranker may know of these attributes, as names with values that items can share.

    A price counts by its band, of which there are two to a doubling. A whole number may be a code,
    such as a category's. Any other number is left out.
    """
    terms = []
    for name, value in public_attributes(attributes).items():
        if isinstance(value, str | list):
            texts = [value] if isinstance(value, str) else value
            terms += [(name, text) for text in texts if 0 < len(text) <= LONGEST_TERM]
        elif name == "price" and value > 0:
            terms.append((f"price band {round(2 * math.log2(value))}", ""))
        elif value is not False and value == int(value):
            terms.append((f"{name} {int(value)}", ""))
    return terms
