"""The bytes of a user's cache entries, and when each is still current."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

from eigenlink.models.cosines import unit_rows
from eigenlink.models.events import Floats
from eigenlink.models.interface import Ranking

LIST_LENGTH = 100
# Trends move with every step on the site. A list outlives a few, and on a small site none.
STEPS_A_LIST_LASTS = 32
SHARE_A_LIST_LASTS = 1000

_LIST = struct.Struct("<IIQ")  # the history's revision, the site's stamp, its steps
_FOLDED = struct.Struct("<III")  # the history's revision, the model, how many features


class Folded(NamedTuple):
    features: Floats  # r·V
    factors: Floats  # for the rating model


def pack_list(ranking: Ranking, revision: int, stamp: int, steps: int) -> bytes:
    items, scores = ranking.items[:LIST_LENGTH], ranking.scores[:LIST_LENGTH]
    arrays = items.astype("<i4").tobytes() + scores.astype("<f4").tobytes()
    return _LIST.pack(revision, stamp, steps) + arrays


def current_list(entry: bytes | None, revision: int, stamp: int, steps: int) -> Ranking | None:
    if entry is None:
        return None
    *made_from, made_at = _LIST.unpack_from(entry)
    lasts = min(STEPS_A_LIST_LASTS, steps // SHARE_A_LIST_LASTS)
    if made_from != [revision, stamp] or steps - made_at > lasts:
        return None
    count = (len(entry) - _LIST.size) // 8
    items = np.frombuffer(entry, "<i4", count, _LIST.size)
    return Ranking(items, np.frombuffer(entry, "<f4", count, _LIST.size + items.nbytes))


def pack_folded(folded: Folded, revision: int, model: str) -> bytes:
    header = _FOLDED.pack(revision, _tag(model), len(folded.features))
    return header + np.concatenate(folded, dtype="<f4").tobytes()


def current_folded(entry: bytes | None, revision: int, model: str) -> Folded | None:
    if entry is None:
        return None
    *made_from, features = _FOLDED.unpack_from(entry)
    if made_from != [revision, _tag(model)]:
        return None
    values = np.frombuffer(entry, "<f4", offset=_FOLDED.size)
    return Folded(values[:features], values[features:])


def pack_place(features: Floats, model: str) -> bytes:
    """Only a place's direction matters, so it is stored at length 1, in half precision."""
    return _tag(model).to_bytes(4) + unit_rows(features).astype("<f2").tobytes()


def current_place(entry: bytes, model: str) -> Floats | None:
    return np.frombuffer(entry, "<f2", offset=4) if entry[:4] == _tag(model).to_bytes(4) else None


def _tag(model: str) -> int:
    return zlib.crc32(model.encode())
