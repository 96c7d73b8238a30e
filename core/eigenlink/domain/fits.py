"""The record of one refit, as `/v1/models` shows it."""

from typing import Literal

import msgspec

FITS_KEPT = 20

FitStatus = Literal["serving", "kept", "retired", "refused", "failed", "rolled back", "damaged"]


class HoldoutScores(msgspec.Struct, frozen=True):
    """NDCG@10 on events that the fit was not shown."""

    ndcg: float | None
    popular: float | None
    events: int
    serving: float | None = None  # the model that served then, on the events newer than it


class AgainstPrevious(msgspec.Struct, frozen=True):
    """NDCG@10 of a fit and of the model that served before it, on events that neither was shown."""

    verdict: Literal["better", "same", "worse"]  # `same` is any difference that chance explains
    events: int = 0  # 0 where too few had arrived since that model to score the two on
    ndcg: float | None = None
    previous: float | None = None


class Fit(msgspec.Struct, frozen=True):
    status: FitStatus
    time: float  # when it ended, in Unix seconds
    model: str | None = None
    reason: str | None = None
    seconds: float = 0
    events: int = 0
    users: int = 0
    items: int = 0
    holdout: HoldoutScores | None = None
    learned: bool = False  # whether it trained the ranker anew
    against_previous: AgainstPrevious | None = None
