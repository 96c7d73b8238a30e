"""The OpenAPI 3.1 document, made from the routes' own types."""

import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any, get_args

import msgspec
from msgspec.inspect import StructType, multi_type_info

from eigenlink.domain.events import Event
from eigenlink_service.http.endpoint import Endpoint, Nothing
from eigenlink_service.http.inputs import query_fields
from eigenlink_service.http.problems import Problem

Json = dict[str, Any]

_SECURITY = {
    "secretKey": {"type": "http", "scheme": "bearer", "description": "It may do everything."},
    "publicKey": {
        "type": "apiKey",
        "in": "query",
        "name": "key",
        "description": "It acts for one visitor. It may also go in the Authorization header.",
    },
}
_OPEN_ROUTES = {
    "/healthz": "Whether this process answers.",
    "/readyz": "Whether this process can reach Redis.",
    "/openapi.json": "This document.",
}


def document(endpoints: Sequence[Endpoint], root: str = "") -> Json:
    """`root` is the path that the service is under, if any."""
    types = [Problem, Event, *(t for e in endpoints for t in (e.body or e.takes, *_answers(e)))]
    listed, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(types, listed, strict=True))
    problem, event = schemas[Problem], schemas[Event]
    for component in components.values():
        # A pair of numbers, in the form that more tools can read.
        if scale := component.get("properties", {}).get("rating_scale"):
            scale["items"] = scale.pop("prefixItems")[0]
        # These are decoded row by row, so their type says only that they are JSON.
        if (events := component.get("properties", {}).get("events")) and "type" not in events:
            events["anyOf"] = [event, {"type": "array", "items": event}]
    errors = {
        "description": "What is wrong.",
        "content": {"application/problem+json": {"schema": problem}},
    }

    paths: dict[str, Json] = defaultdict(dict)
    for endpoint in endpoints:
        takes, answers = (
            schemas[endpoint.body or endpoint.takes],
            [schemas[t] for t in _answers(endpoint)],
        )
        gives = answers[0] if len(answers) == 1 else {"anyOf": answers}
        summary, _, description = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
        for method in endpoint.methods:
            suffix = "" if method == endpoint.methods[0] else f"_by_{method.lower()}"
            paths[endpoint.path][method.lower()] = {
                "operationId": endpoint.handler.__name__ + suffix,
                "tags": [endpoint.handler.__module__.rpartition(".")[2]],
                "summary": summary,
                "description": description,
                "security": [
                    {"secretKey": []},
                    *([{"publicKey": []}] * (endpoint.access == "public")),
                ],
                **_input(endpoint, method, takes, components),
                "responses": {str(endpoint.status): _json("The answer.", gives), "default": errors},
            }
    for path, summary in _OPEN_ROUTES.items():
        responses = {"200": _json("The answer.", {"type": "object"}), "default": errors}
        paths[path]["get"] = {"tags": ["open"], "summary": summary, "responses": responses}
    metrics = {"description": "The metrics.", "content": {"text/plain": {}}}
    paths["/metrics"]["get"] = {
        "operationId": "metrics",
        "tags": ["admin"],
        "summary": "This host's requests and the site's state, in Prometheus's text format.",
        "security": [{"secretKey": []}],
        "responses": {"200": metrics, "default": errors},
    }
    _require_what_is_always_sent(endpoints, components)
    for component in components.values():
        if fields := component.get("properties"):
            component["properties"] = {name: _without_default(f) for name, f in fields.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Eigenlink", "version": version("eigenlink")},
        **({"servers": [{"url": root}]} if root else {}),
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": _SECURITY},
    }


def _answers(endpoint: Endpoint) -> tuple[Any, ...]:
    return get_args(endpoint.gives) or (endpoint.gives,)


def _require_what_is_always_sent(endpoints: Sequence[Endpoint], components: Json) -> None:
    """A field with a default is optional to msgspec, but an answer has it unless it omits those."""
    taken = {s.cls for s in _structs(multi_type_info([e.body or e.takes for e in endpoints]))}
    for struct in _structs(multi_type_info([t for e in endpoints for t in _answers(e)])):
        if struct.cls in taken:
            continue
        component = components[struct.cls.__name__]
        component.pop("additionalProperties", None)  # a later version may add fields
        if not struct.cls.__struct_config__.omit_defaults:
            for name, field in component["properties"].items():
                if "default" in field:
                    del field["default"]
                    component["required"].append(name)


def _structs(node: object) -> Iterator[StructType]:
    """Every struct in msgspec's description of some types, however deep."""
    if isinstance(node, StructType):
        yield node
    if isinstance(node, msgspec.Struct):
        node = msgspec.structs.astuple(node)
    if isinstance(node, tuple):
        for part in node:
            yield from _structs(part)


def _without_default(field: Json) -> Json:
    """Code generators take a property with a `default` to be required, so it is put in words."""
    rest = {key: value for key, value in field.items() if key != "default"}
    if (default := field.get("default")) is None:
        return rest
    words = f"{field.get('description', '')} Default: `{msgspec.json.encode(default).decode()}`."
    return rest | {"description": words.lstrip(), "examples": [default]}


def _input(endpoint: Endpoint, method: str, takes: Json, components: Json) -> Json:
    if endpoint.takes is Nothing:
        return {}
    if method not in ("GET", "DELETE"):
        return {"requestBody": _json("The fields.", takes) | {"required": True}}
    struct = components[takes["$ref"].rpartition("/")[2]]
    return {
        "parameters": [
            {
                "name": name,
                "in": "query",
                "required": name in struct.get("required", ()),
                "description": struct["properties"][name].get("description", ""),
                "schema": _as_text(struct["properties"][name]),
            }
            for name in query_fields(endpoint.takes)
        ]
    }


def _as_text(schema: Json) -> Json:
    """A field as a query holds it: never null, and an id is text."""
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    chosen: Json = next(
        (o for o in options if o.get("type") == "string"), options[0] if options else {}
    )
    merged = {k: v for k, v in (schema | chosen).items() if k != "anyOf" and v is not None}
    return merged | ({"items": _as_text(merged["items"])} if "items" in merged else {})


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
