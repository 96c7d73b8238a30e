"""Models as bytes, without pickle, laid out so that a memory-mapped file is used in place.

A model is a dataclass whose fields are arrays, CSR arrays, plain values, None or other such
dataclasses. The bytes are: the header's length, a MessagePack header, and the arrays, aligned.
"""

import dataclasses
import mmap
import typing
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Model = TypeVar("Model")
ALIGNMENT = 64


def pack(model: object) -> Iterator[memoryview]:
    """The model's bytes, in pieces that share its memory."""
    arrays: list[NDArray[Any]] = []
    header = msgspec.msgpack.encode(_describe(model, arrays))
    for array in (np.frombuffer(len(header).to_bytes(8, "little") + header, np.uint8), *arrays):
        view = array.reshape(-1).view(np.uint8).data
        yield view
        yield memoryview(bytes(-len(view) % ALIGNMENT))


def unpack(kind: type[Model], data: bytes | mmap.mmap) -> Model:
    """The model that `pack` wrote. Its arrays are read-only views of `data`."""
    offset = 8 + int.from_bytes(data[:8], "little")

    def build(hint: Any, node: dict[str, Any]) -> Any:
        nonlocal offset
        if "dtype" in node:
            offset += -offset % ALIGNMENT
            array = np.frombuffer(data, node["dtype"], int(np.prod(node["shape"])), offset)
            offset += array.nbytes
            return array.reshape(node["shape"])
        if "csr" in node:
            parts = tuple(build(None, part) for part in node["csr"])
            return csr_array(parts, shape=tuple(node["shape"]))
        if "fields" in node:
            cls: Any = next(filter(dataclasses.is_dataclass, (hint, *typing.get_args(hint))))
            hints = typing.get_type_hints(cls)
            return cls(**{name: build(hints[name], part) for name, part in node["fields"].items()})
        return node["value"]

    return typing.cast(Model, build(kind, msgspec.msgpack.decode(data[8:offset])))


def _describe(value: object, arrays: list[NDArray[Any]]) -> dict[str, Any]:
    if isinstance(value, np.ndarray):
        arrays.append(np.ascontiguousarray(value))
        return {"dtype": value.dtype.str, "shape": value.shape}
    if isinstance(value, csr_array):
        parts = (value.data, value.indices, value.indptr)
        return {"csr": [_describe(part, arrays) for part in parts], "shape": value.shape}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return {"fields": {name: _describe(getattr(value, name), arrays) for name in names}}
    return {"value": value.item() if isinstance(value, np.generic) else value}
