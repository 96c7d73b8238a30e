"""What follows from a shop's cells once they are numbers and times: attributes, and values."""

import re
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

from eigenlink.domain.times import now, parse_time
from eigenlink.errors import InvalidError
from eigenlink.importers.runs import Record

ATTRIBUTE = "attributes."  # starts the field of a column that the owner has named as an attribute
MONEY = ("price", "sale_price", "cost", "value", "unit_price", "discount")
_CURRENCY = re.compile(r"(?<=\d)\s*([A-Z]{3})$|^([A-Z]{3})\s*\d")

_ATTRIBUTES = {"currency": "currency", "brand": "brand", "category": "category"}
_PRIVATE = {"cost": "_cost", "stock": "_stock"}
_OFFER = {"price", "sale_price", "sale_starts", "sale_ends", *_ATTRIBUTES, *_PRIVATE}

Columns = dict[str, Sequence[Any]]


def with_attributes(columns: Columns) -> Columns:
    """A catalogue's columns, with those that are no field of an item gathered in `attributes`."""
    loose = [name for name in columns if name in _OFFER or name.startswith(ATTRIBUTE)]
    if not loose:
        return columns
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    kept = {name: column for name, column in columns.items() if name not in loose}
    kept["attributes"] = [_attributes(row) or None for row in rows]
    if "stock" in columns:
        kept["available"] = list(map(_is_available, rows))
    return kept


def with_line_values(columns: Columns) -> Columns:
    """Events' columns, with a value for each line of an order that gives only a unit's price."""
    kept = dict(columns)
    parts = [kept.pop(name, repeat(None)) for name in ("unit_price", "quantity", "discount")]
    if "unit_price" in columns:
        kinds = columns.get("type", repeat(None))
        kept["value"] = list(
            map(_line_value, kinds, columns.get("value", repeat(None)), *parts, strict=False)
        )
    return kept


def currency_of(price: object) -> str | None:
    """The code in a price such as 15.00 USD."""
    found = _CURRENCY.search(price) if isinstance(price, str) else None
    return (found[1] or found[2]) if found else None


def _attributes(row: Record) -> Record:
    found = {name: row.get(field) for field, name in (_ATTRIBUTES | _PRIVATE).items()}
    found["price"] = row["sale_price"] if _is_on_sale(row) else row.get("price")
    found |= {name.removeprefix(ATTRIBUTE): row[name] for name in row if name.startswith(ATTRIBUTE)}
    given = {name: value for name, value in found.items() if value is not None}
    return given | (row.get("attributes") or {})


def _is_on_sale(row: Mapping[str, Any]) -> bool:
    if not row.get("sale_price"):  # many shops write 0 for no sale
        return False
    starts, ends = row.get("sale_starts"), row.get("sale_ends")
    try:
        return (not starts or parse_time(starts) <= now()) and (
            not ends or now() <= parse_time(ends)
        )
    except InvalidError:
        return False


def _is_available(row: Record) -> bool | None:
    said: bool | None = row.get("available")
    return row["stock"] > 0 if said is None and row["stock"] is not None else said


def _line_value(
    kind: object,
    total: float | None,
    price: float | None,
    quantity: float | None,
    discount: float | None,
) -> float | None:
    if total is not None or price is None or kind != "purchase":
        return total
    return max(round(price * (quantity or 1) - abs(discount or 0), 4), 0)
