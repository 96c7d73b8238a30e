"""Reading a request's query and body, within the limits."""

from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from flask import Request
from msgspec import inspect

from eigenlink.domain.ids import shown
from eigenlink.errors import InvalidError, TooLargeError

MAX_BODY_BYTES = 32 << 20
MAX_PUBLIC_BODY_BYTES = 256 << 10
MAX_VALUES = 1_000_000  # each costs memory, however short it is

Query = dict[str, list[str]]


def read_query(environ: dict[str, Any]) -> Query:
    query: Query = {}
    if text := environ.get("QUERY_STRING"):
        try:
            # WSGI hands bytes over as Latin-1.
            for name, value in parse_qsl(text.encode("latin-1").decode(), True, errors="strict"):
                query.setdefault(name, []).append(value)
        except UnicodeError:
            raise InvalidError("the query is not UTF-8") from None
    return query


def take_one(query: Query, name: str) -> str | None:
    values = query.pop(name, None)
    if values and len(values) > 1:
        raise InvalidError(
            f"the parameter {shown(name)} is given {len(values)} times; it takes one value"
        )
    return values[0] if values else None


def read_body(request: Request, public: bool) -> bytes:
    """The body, whatever its Content-Type says: a beacon can send only text/plain."""
    limit = MAX_PUBLIC_BODY_BYTES if public else MAX_BODY_BYTES
    if (request.content_length or 0) > limit:  # the server sets it for chunks as well
        raise TooLargeError(f"the body is over the limit of {limit:,} bytes")
    body = request.get_data()
    if len(body) > MAX_VALUES and body.count(b",") > MAX_VALUES:
        raise TooLargeError(f"the body holds over {MAX_VALUES:,} values")
    return body.removeprefix(b"\xef\xbb\xbf")


def parsed[Parsed](decode: Callable[[Any], Parsed], body: bytes | msgspec.Raw) -> Parsed:
    try:
        return decode(body)
    except msgspec.ValidationError as error:
        raise InvalidError(str(error)) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InvalidError(
            f"the body is not JSON in UTF-8: {error}"
            if len(body)
            else "the body is empty: send JSON"
        ) from None
    except RecursionError:
        raise InvalidError("the body's JSON is nested too deeply") from None


def from_query[Fields: msgspec.Struct](kind: type[Fields], query: Query) -> Fields:
    fields, repeats = {}, query_fields(kind)
    for name in list(query):
        if name not in repeats:
            raise InvalidError(
                f"unknown parameter {shown(name)}; this route takes {', '.join(repeats) or 'none'}"
            )
        fields[name] = query[name] if repeats[name] else take_one(query, name)
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidError(str(error)) from None


@cache
def query_fields(kind: type[msgspec.Struct]) -> dict[str, bool]:
    """The fields that can stand in a query, and whether each may be repeated."""
    struct = inspect.type_info(kind)
    assert isinstance(struct, inspect.StructType)
    kinds = {field.encode_name: _members(field.type) for field in struct.fields}
    return {
        name: inspect.ListType in each
        for name, each in kinds.items()
        if inspect.RawType not in each
    }


def _members(kind: inspect.Type) -> set[type]:
    if isinstance(kind, inspect.Metadata):
        return _members(kind.type)
    if isinstance(kind, inspect.UnionType):
        return set().union(*map(_members, kind.types))
    return {type(kind)}
