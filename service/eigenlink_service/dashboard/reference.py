"""The OpenAPI document, arranged for reading at /docs."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

from eigenlink_service.http.openapi import Json

_PAGE = "https://example.org/grants"
_EXAMPLES = {"user": "ann", "item": _PAGE, "q": "grants", "from": "anon-" + "0" * 32}
_KINDS = {"string": "text", "boolean": "true or false"}


class Field(NamedTuple):
    name: str
    kind: str
    description: str
    required: bool
    default: str | None


class Operation(NamedTuple):
    method: str
    path: str
    summary: str
    description: str
    key: str  # the least that may call it
    fields: list[Field]
    body: str | None  # an example, where the fields go in a body
    status: str
    answer: list[Field]


def sections(document: Json) -> dict[str, list[Operation]]:
    schemas, found = _Schemas(document["components"]["schemas"]), defaultdict(list)
    for path, methods in document["paths"].items():
        for method, spec in methods.items():
            found[spec["tags"][0]].append(_operation(schemas, method.upper(), path, spec))
    return found


def _operation(schemas: "_Schemas", method: str, path: str, spec: Json) -> Operation:
    fields = [
        schemas.field(each["name"], each["schema"], each["required"])
        for each in spec.get("parameters", ())
    ]
    body = None
    if takes := _schema_of(spec.get("requestBody", {})):
        fields, body = schemas.fields(takes), json.dumps(schemas.example(takes), indent=2)
    status, answer = next(iter(spec["responses"].items()))
    return Operation(
        method,
        path,
        spec["summary"],
        spec.get("description", ""),
        ("no key", "secret key", "either key")[len(spec.get("security", ()))],
        fields,
        body,
        status,
        schemas.fields(_schema_of(answer)),
    )


def _schema_of(message: Json) -> Json:
    schema: Json = message.get("content", {}).get("application/json", {}).get("schema", {})
    return schema


class _Schemas:
    def __init__(self, named: Json) -> None:
        self._named = named

    def fields(self, schema: Json) -> list[Field]:
        struct = self._struct(schema)
        return [
            self.field(name, each, name in struct.get("required", ()))
            for name, each in struct.get("properties", {}).items()
        ]

    def field(self, name: str, schema: Json, required: bool) -> Field:
        default = json.dumps(schema.get("default"))
        is_worth_saying = default not in ("null", "[]", "{}") and len(default) < 30
        description = schema.get("description", "")
        return Field(
            name, self._kind(schema), description, required, default if is_worth_saying else None
        )

    def example(self, schema: Json) -> dict[str, Any]:
        return {
            field.name: _EXAMPLES.get(field.name, [] if field.kind.startswith("list") else "")
            for field in self.fields(schema)
            if field.required or field.name == "user"
        }

    def _struct(self, schema: Json) -> Json:
        """The object that a schema stands for, where it may also be an array of such."""
        references = (each["$ref"] for each in schema.get("anyOf", [schema]) if "$ref" in each)
        struct: Json = self._named.get(next(references, "").rpartition("/")[2], {})
        return struct

    def _kind(self, schema: Json) -> str:
        if "anyOf" in schema:
            return " or ".join(map(self._kind, schema["anyOf"]))
        if "enum" in schema:
            return " | ".join(map(str, schema["enum"]))
        if "$ref" in schema:
            return "{" + ", ".join(self._struct(schema).get("properties", ())) + "}"
        if schema.get("type") == "array":
            return (
                f"list of {self._kind(schema.get('items') or schema.get('prefixItems', [{}])[0])}"
            )
        kind: str = schema.get("type", "anything")
        return _KINDS.get(kind, kind)
