"""Whether a new fit is good enough to serve."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Holdout:
    """NDCG@10 on events that the fit was not shown."""

    ndcg: float
    popular: float  # of the most visited items, on the same events
    events: int
    serving: float | None = None  # of the previous model, if enough of the events are new to it
