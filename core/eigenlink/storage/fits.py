"""The record of a site's fits, and the pointer to the model that serves."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from eigenlink.domain.fits import FITS_KEPT, Fit, FitStatus
from eigenlink.errors import ConflictError
from eigenlink.storage.blobs import Blobs
from eigenlink.storage.keyspace import Keyspace

MODELS_KEPT = 3


class Fits:
    def __init__(self, keyspace: Keyspace, models: Blobs) -> None:
        self._keyspace, self._models = keyspace, models

    def recent(self) -> list[Fit]:
        """Newest first."""
        return _decode(*self._keyspace.meta("fits"))

    def add(self, fit: Fit, retire_earlier: bool = False) -> None:
        """Records a fit. One whose status is `kept` serves from now on."""

        def earlier(old: Fit) -> Fit:
            return replace(old, status="retired") if retire_earlier and _is_stored(old) else old

        if fit.model:
            self._models.keep(fit.model)
        self._change(lambda fits: [fit, *map(earlier, fits)])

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

        with self._keyspace.shard.confirmed():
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
            (stored,) = self._keyspace.meta("fits")
            old = _decode(stored)
            fits = _settled(change(old))
            serving = next((fit.model for fit in fits if fit.status == "serving"), None)
            text = msgspec.json.encode(fits).decode()
            if self._keyspace.swap("fits", stored, fits=text, model=serving or ""):
                break
        kept = {fit.model for fit in fits if _is_stored(fit)}
        for fit in old:
            if fit.model and _is_stored(fit) and fit.model not in kept:
                self._models.drop(fit.model)


def _settled(fits: list[Fit]) -> list[Fit]:
    """The newest stored model serves, the next ones are kept, and old records go."""
    statuses: list[FitStatus] = ["kept" if age else "serving" for age in range(MODELS_KEPT)]
    remaining = iter(statuses)
    fits = [replace(f, status=next(remaining, "retired")) if _is_stored(f) else f for f in fits]
    return [fit for age, fit in enumerate(fits) if age < FITS_KEPT or _is_stored(fit)]


def _is_stored(fit: Fit) -> bool:
    return fit.status in ("serving", "kept")


def _decode(stored: str) -> list[Fit]:
    return msgspec.json.decode(stored or "[]", type=list[Fit])
