"""What is sent, what an answer means and when to try again. Nothing here does any I/O."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from uuid import uuid4

import httpx
import msgspec
import tenacity

from eigenlink_client._errors import EigenlinkError
from eigenlink_client.answers import Accepted, Problem, Rejection

Row = Mapping[str, Any]

BATCH_ROWS = 10_000
# The service takes 32 MiB, but only a million values. This is within both, and within the default
# limit of common proxies.
BATCH_BYTES = 1_000_000
TRANSIENT = None, 408, 429, 502, 503, 504

encode = msgspec.json.Encoder(decimal_format="number").encode
_backoff = tenacity.wait_random_exponential(multiplier=0.2, max=2)


def connection(url: str, key: str) -> dict[str, Any]:
    """Options for httpx. Its own errors would quote a bad key, or one given as the URL."""
    if not re.match(r"https?://[^/]", url, re.IGNORECASE):
        raise ValueError("the URL must start with http:// or https://")
    if not re.fullmatch(r"[ -~]+", (key or "").strip()):
        raise ValueError("the key is missing, or has characters that no key has")
    headers = {"Authorization": f"Bearer {key.strip()}", "Content-Type": "application/json"}
    return {"base_url": url, "headers": headers}


def payload(method: str, fields: Row | bytes | None) -> dict[str, Any]:
    """The fields as httpx takes them: in the query or in the body."""
    if method in ("GET", "DELETE") and isinstance(fields, Mapping):
        return {"params": {name: value for name, value in fields.items() if value is not None}}
    return {"content": encode(fields) if isinstance(fields, Mapping) else fields}


def each(rows: Row | Iterable[Row]) -> Iterable[Row]:
    return [rows] if isinstance(rows, Mapping) else rows


def with_ids(events: Row | Iterable[Row]) -> Iterator[Row]:
    """The service skips an id that it has seen, which is what makes a retry safe."""
    for event in each(events):
        yield event if event.get("id") is not None else {**event, "id": uuid4().hex}


def with_event_ids(query: Row) -> Row:
    fields = dict(query)
    if events := list(with_ids(fields.pop("events", None) or ())):
        fields["events"] = events
    return fields


def batches(rows: Iterable[Row]) -> Iterator[tuple[int, bytes]]:
    """JSON arrays, each with the index of its first row. A row over the size goes alone."""
    start, size, batch = 0, 1, list[bytes]()
    for row in map(encode, rows):
        if batch and (len(batch) == BATCH_ROWS or size + len(row) + 1 > BATCH_BYTES):
            yield start, b"[%b]" % b",".join(batch)
            start, size, batch = start + len(batch), 1, []
        batch.append(row)
        size += len(row) + 1
    if batch:
        yield start, b"[%b]" % b",".join(batch)


class Tally:
    """Adds up the outcomes of batches, as if their rows had gone in one call."""

    def __init__(self) -> None:
        self._accepted = 0
        self._rejected: list[Rejection] = []
        self._refusal: EigenlinkError | None = None

    def add(self, start: int, outcome: Accepted | EigenlinkError) -> None:
        if isinstance(outcome, EigenlinkError):
            if not outcome.rejected:
                raise self._with_totals(outcome)
            self._refusal = self._refusal or outcome  # it had no good row, but the next one may
        self._accepted += outcome.accepted
        self._rejected += (
            Rejection(index=start + r.index, error=r.error) for r in outcome.rejected
        )

    def total(self) -> Accepted:
        if self._refusal and not self._accepted:
            raise self._with_totals(self._refusal)
        return Accepted(accepted=self._accepted, rejected=self._rejected)

    def _with_totals(self, error: EigenlinkError) -> EigenlinkError:
        error.accepted, error.rejected = self._accepted, self._rejected
        return error


def retrying(seconds: float) -> dict[str, Any]:
    """Options for tenacity."""
    return {
        "retry": tenacity.retry_if_exception(
            lambda error: isinstance(error, EigenlinkError) and error.status in TRANSIENT
        ),
        "wait": _pause,
        "stop": tenacity.stop_before_delay(seconds),
        "reraise": True,
    }


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return (getattr(error, "retry_after", None) or 0) + _backoff(state)


def no_answer(error: httpx.RequestError) -> EigenlinkError:
    return EigenlinkError(f"no answer from the service: {error!r}")


def read[Answer](response: httpx.Response, gives: type[Answer]) -> Answer:
    status = response.status_code
    try:
        if response.is_success:
            return msgspec.json.decode(response.content, type=gives)
        problem = msgspec.json.decode(response.content, type=Problem)
    except (msgspec.DecodeError, UnicodeError) as error:  # a proxy's page, or a wrong URL
        detail = "the answer is not Eigenlink's"
        raise EigenlinkError(detail, status, retry_after=_retry_after(response)) from error
    raise EigenlinkError(
        problem.detail, status, problem.request_id, _retry_after(response), problem.rejected or ()
    )


def _retry_after(response: httpx.Response) -> float | None:
    text: str = response.headers.get("Retry-After", "")
    if text.isdecimal():
        return float(text)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(text).timestamp() - time.time())
    return None
