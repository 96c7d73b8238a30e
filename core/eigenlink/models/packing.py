"""Models as bytes, without pickle, laid out so that a memory-mapped file is used in place.

A model is a dataclass whose fields are arrays, CSR arrays, plain values, None or other such
dataclasses. The bytes are: the header's length, a MessagePack header, and the arrays, aligned.
"""

import dataclasses
import mmap
import typing
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

ALIGNMENT = 64


class OutdatedModelError(Exception):
    """The model was fitted by a release with other fields or other features."""


def pack(model: object) -> Iterator[memoryview]:
    """The model's bytes, in pieces that share its memory."""
    arrays: list[NDArray[Any]] = []
    header = msgspec.msgpack.encode(_describe(model, arrays))
    for array in (np.frombuffer(len(header).to_bytes(8, "little") + header, np.uint8), *arrays):
        view = array.reshape(-1).view(np.uint8).data
        yield view
        yield memoryview(bytes(-len(view) % ALIGNMENT))


def unpack[Packed](kind: type[Packed], data: bytes | mmap.mmap) -> Packed:
    """The model that `pack` wrote. Its arrays are read-only views of `data`."""
    return assemble(kind, read_fields(data))


def read_fields(data: bytes | mmap.mmap) -> dict[str, Any]:
    """What `pack` wrote, with each dataclass as a dict. This needs no class to be as it was."""
    offset = 8 + int.from_bytes(data[:8], "little")

    def read(node: dict[str, Any]) -> Any:
        nonlocal offset
        if "dtype" in node:
            offset += -offset % ALIGNMENT
            array = np.frombuffer(data, node["dtype"], int(np.prod(node["shape"])), offset)
            offset += array.nbytes
            return array.reshape(node["shape"])
        if "csr" in node:
            return csr_array(tuple(map(read, node["csr"])), shape=tuple(node["shape"]))
        if "fields" in node:
            return {name: read(part) for name, part in node["fields"].items()}
        return node["value"]

    fields: dict[str, Any] = read(msgspec.msgpack.decode(data[8:offset]))
    return fields


def assemble[Packed](kind: type[Packed], value: Any) -> Packed:
    """Make a value from `read_fields` into the dataclass that it was.

    Raises `OutdatedModelError` if the class has changed since the value was packed.
    """
    if not isinstance(value, dict):
        return typing.cast(Packed, value)
    cls: Any = next(filter(dataclasses.is_dataclass, (kind, *typing.get_args(kind))), None)
    if cls is None or value.keys() != (hints := typing.get_type_hints(cls)).keys():
        raise OutdatedModelError(f"the fields of {kind} have changed")
    fields = {name: assemble(hints[name], part) for name, part in value.items()}
    return typing.cast(Packed, cls(**fields))


def layout_of(kind: Any) -> list[Any]:
    """The names of a dataclass's fields, and of those nested in it."""
    classes = filter(dataclasses.is_dataclass, (kind, *typing.get_args(kind)))
    fields = (field for cls in classes for field in typing.get_type_hints(cls).items())
    return [(name, layout_of(hint)) for name, hint in fields]


def _describe(value: object, arrays: list[NDArray[Any]]) -> dict[str, Any]:
    if isinstance(value, np.ndarray):
        arrays.append(np.ascontiguousarray(value))
        return {"dtype": value.dtype.str, "shape": value.shape}
    if isinstance(value, csr_array):
        parts = (value.data, value.indices, value.indptr)
        return {"csr": [_describe(part, arrays) for part in parts], "shape": value.shape}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {"fields": {name: _describe(getattr(value, name), arrays) for name in names}}
    return {"value": value.item() if isinstance(value, np.generic) else value}
