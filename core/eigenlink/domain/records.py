"""A stored event: 20 bytes. A history is such records in order of arrival."""

import struct
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]

_EVENT = [
    ("item", "<u4"),
    ("seconds", "<u4"),
    ("millis", "<u2"),
    ("value", "<f4"),  # the rating, the seconds of a dwell, or what a purchase came to
    ("type", "u1"),
    ("flags", "u1"),
]
RECORD = np.dtype([*_EVENT, ("sequence", "<u4")])  # the sequence is site-wide
ROW = np.dtype([("user", "<u2"), *_EVENT, ("note", "u1")])  # an event on its way in
IDENTITY_BYTES = 15  # two dated events that agree up to their flags are one event
CHUNK_RECORDS = 192  # in each sealed chunk of a long history

NO_RECORDS = np.empty(0, RECORD)
_HEADER = struct.Struct("<IIII")


class Head(NamedTuple):
    """The latest records of a history, and where its older ones are sealed."""

    revision: int = 0  # changes with the history; 0 where there is none
    archive: int = 0  # the archive's number; 0 where nothing is sealed
    chunks: int = 0
    newest_sealed: int = 0  # in seconds
    packed: bytes = b""

    @classmethod
    def read(cls, stored: bytes | None) -> Self:
        if not stored:
            return cls()
        revision, archive, chunks, newest = _HEADER.unpack_from(stored)
        return cls(revision, archive, chunks, newest, stored[_HEADER.size :])

    @property
    def records(self) -> Records:
        return np.frombuffer(self.packed, RECORD)

    @property
    def size(self) -> int:
        """Of the whole history."""
        return len(self.records) + self.chunks * CHUNK_RECORDS

    @property
    def last_seen(self) -> int:
        """The time of the history's latest event, in milliseconds."""
        return max(int(millis_of(self.records).max(initial=0)), 1000 * self.newest_sealed)


def whole_history(stored: bytes) -> bytes | None:
    """A stored head's records, unless older ones are sealed. It is far quicker than a `Head`."""
    return None if _HEADER.unpack_from(stored)[1] else stored[_HEADER.size :]


def millis_of(records: Records) -> NDArray[np.int64]:
    millis: NDArray[np.int64] = records["seconds"].astype(np.int64) * 1000 + records["millis"]
    return millis


def replay_order(records: Records) -> NDArray[np.intp]:
    """By time, and at equal times by arrival."""
    return np.lexsort((records["sequence"], millis_of(records)))


def identities(events: Records) -> NDArray[np.bytes_]:
    """Of records or rows: the bytes that make two dated events the same event."""
    assert events.dtype.fields
    start = events.dtype.fields["item"][1]
    table = np.ascontiguousarray(events).view(np.uint8).reshape(-1, events.itemsize)
    return table[:, start : start + IDENTITY_BYTES].copy().view(f"S{IDENTITY_BYTES}").ravel()
