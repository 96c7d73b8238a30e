"""The record of a site's fits, and the pointer to the model that serves."""

from collections.abc import Callable
from typing import Literal

import msgspec
from msgspec.structs import replace

from eigenlink.errors import ConflictError
from eigenlink.store.blobs import Blobs
from eigenlink.store.space import Space

MODELS_KEPT = 3
FITS_KEPT = 20

Status = Literal["serving", "kept", "retired", "refused", "failed", "rolled back", "damaged"]


class Holdout(msgspec.Struct, frozen=True):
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
    status: Status
    time: float  # when it ended, in Unix seconds
    model: str | None = None
    reason: str | None = None
    seconds: float = 0
    events: int = 0
    users: int = 0
    items: int = 0
    holdout: Holdout | None = None
    learned: bool = False  # whether it learned the blend anew
    against_previous: AgainstPrevious | None = None


class Fits:
    def __init__(self, space: Space, models: Blobs) -> None:
        self._space, self._models = space, models

    def recent(self) -> list[Fit]:
        """Newest first."""
        return _decode(*self._space.meta("fits"))

    def add(self, fit: Fit) -> None:
        """Records a fit. One whose status is `kept` serves from now on."""
        if fit.model:
            self._models.keep(fit.model)
        self._change(lambda fits: [fit, *fits])

    def roll_back(self, model: str | None = None) -> None:
        """Goes back from the serving model. Where `model` names it, a repeat changes nothing."""

        def change(fits: list[Fit]) -> list[Fit]:
            status = next((fit.status for fit in fits if fit.model == model), None)
            if model and status == "rolled back":
                return fits
            if model and status != "serving":
                raise ConflictError(
                    "that model is no longer the one in use, so nothing was changed"
                )
            if sum(map(_is_stored, fits)) < 2:
                raise ConflictError("there is no earlier model to go back to")
            return [replace(f, status="rolled back") if f.status == "serving" else f for f in fits]

        with self._space.shard.confirmed():
            self._change(change)

    def discard(self, model: str, reason: str) -> None:
        """Lets the last good model serve in place of a damaged one."""
        self._change(
            lambda fits: [
                replace(f, status="damaged", reason=reason)
                if f.model == model and _is_stored(f)
                else f
                for f in fits
            ]
        )

    def sweep(self) -> None:
        self._models.sweep([fit.model for fit in self.recent() if _is_stored(fit)])

    def _change(self, change: Callable[[list[Fit]], list[Fit]]) -> None:
        while True:
            (stored,) = self._space.meta("fits")
            old = _decode(stored)
            fits = _settled(change(old))
            serving = next((fit.model for fit in fits if fit.status == "serving"), None)
            text = msgspec.json.encode(fits).decode()
            if self._space.swap("fits", stored, fits=text, model=serving or ""):
                break
        kept = {fit.model for fit in fits if _is_stored(fit)}
        for fit in old:
            if fit.model and _is_stored(fit) and fit.model not in kept:
                self._models.drop(fit.model)


def _settled(fits: list[Fit]) -> list[Fit]:
    """The newest stored model serves, the next ones are kept, and old records go."""
    statuses: list[Status] = ["kept" if age else "serving" for age in range(MODELS_KEPT)]
    remaining = iter(statuses)
    fits = [replace(f, status=next(remaining, "retired")) if _is_stored(f) else f for f in fits]
    return [fit for age, fit in enumerate(fits) if age < FITS_KEPT or _is_stored(fit)]


def _is_stored(fit: Fit) -> bool:
    return fit.status in ("serving", "kept")


def _decode(stored: str) -> list[Fit]:
    return msgspec.json.decode(stored or "[]", type=list[Fit])
