"""An item's attributes: a flat object of the site's own, such as price, brand and size."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

MAX_ATTRIBUTES = 200  # of one item
_LARGEST = 2**53  # beyond it, a double can't hold every whole number

Value = bool | int | float | str | list[str]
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
