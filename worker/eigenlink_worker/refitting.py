"""A refit: read the histories, fit every model, judge the result, and flip the pointer."""

import logging
import math
import time
from collections.abc import Sequence

import numpy as np
from rq.timeouts import JobTimeoutException

from eigenlink.errors import FullError, NotFoundError, UnavailableError
from eigenlink.lists import folding
from eigenlink.models.blend import Blend
from eigenlink.models.blend.comparing import compare
from eigenlink.models.methods.svd import PlainSvd
from eigenlink.models.onboarding import Onboarding
from eigenlink.models.packing import pack
from eigenlink.models.ratings import RatingModel
from eigenlink.site import Site
from eigenlink.site.model import Model
from eigenlink.site.reading import SiteLog
from eigenlink.site.words import index_words
from eigenlink.store.caches import ACTIVE_USERS
from eigenlink.store.fits import AgainstPrevious, Fit, Holdout
from eigenlink.store.site import SiteStore
from eigenlink.store.work import Lease, Progress
from eigenlink.times import DAY, apart, now
from eigenlink_worker.counting import count_afresh

log = logging.getLogger("eigenlink.refit")

RELEARN_SHARE = 0.1  # the blend is learned anew after so many more events, or after a day
ALWAYS_RELEARN_UNDER = 20_000  # events; it then takes only seconds
MAX_CRASHES = 3
MAX_STARTS = 6  # a container that runs out of memory dies whole, with nobody left to count crashes
PLACE_BATCH = 500


def refit(site: Site, lease: Lease) -> None:
    before, started = site.store.work.progress(), now()
    if not before.refitting:
        return
    if before.refit_starts >= MAX_STARTS:
        _give_up(site.store, f"cut off {MAX_STARTS} times in a row")
        return
    site.store.work.note(refit_starts=before.refit_starts + 1)
    try:
        _fit_and_publish(site, before, started, lease)
    except FullError as error:
        _failed(site.store, f"The model could not be stored. {error}.")
    except (NotFoundError, UnavailableError):
        raise  # the refit stays asked for, and runs again when Redis is back
    except MemoryError:
        _failed(site.store, "The refit ran out of memory.")
    except JobTimeoutException:
        _failed(site.store, _out_of_time(started))
    except Exception as error:
        log.exception("a refit failed", extra={"fields": {"site": site.name}})
        _failed(site.store, f"The refit failed with {type(error).__name__}: {error}")
    _finish(site.store, before, started)


def crashed(store: SiteStore, cause: str) -> None:
    """A refit whose process was killed is tried again, but not for ever."""
    progress = store.work.progress()
    store.work.note(refit_crashes=progress.refit_crashes + 1)
    if progress.refit_crashes + 1 >= MAX_CRASHES:
        _give_up(store, f"ended by {cause}, {MAX_CRASHES} times in a row")


def overran(store: SiteStore, started: int) -> None:
    """For a refit that was too deep in one calculation to see its deadline, and was killed."""
    _failed(store, _out_of_time(started))
    _finish(store, store.work.progress(), started)


def place(site: Site, users: Sequence[str]) -> None:
    """Places these users, the most recently active last, in the serving model's space."""
    site.look()
    model = site.model_name or ""
    for start in range(0, len(users), PLACE_BATCH):
        folding.place(site, users[start : start + PLACE_BATCH])
    site.store.work.note(placed=model)


def _fit_and_publish(site: Site, before: Progress, started: int, lease: Lease) -> None:
    store, read = site.store, count_afresh(site)
    site.look()
    learning = site.model is None or _should_relearn(before)
    model = _fit(site, read, learning)
    refusal = model.blend.refusal()
    against_previous = None if refusal else _against_previous(site.model, model, read)
    name = None if refusal else store.models.write(pack(model))
    if not lease.hold():
        raise UnavailableError("another worker has taken this refit over")
    fit = Fit(
        status="refused" if refusal else "kept",
        time=round(time.time(), 3),
        model=name,
        reason=refusal,
        seconds=(now() - started) / 1000,
        events=len(read.log),
        users=read.log.n_users,
        items=read.log.n_items,
        holdout=_holdout(model.blend) if learning else None,
        learned=learning,
        against_previous=against_previous,
    )
    store.fits.add(fit)
    fields = {"site": site.name, "model": name, "events": fit.events, "seconds": fit.seconds}
    log.info(refusal or "a new model serves", extra={"fields": fields})
    if not refusal:
        if learning:
            store.work.note(learned_at=started, learned_sequence=before.sequence)
        place(site, _most_recent(read))


def _fit(site: Site, read: SiteLog, learning: bool) -> Model:
    events, previous, catalogue = read.log, site.model, site.catalogue
    blend = Blend.fit(
        events,
        previous.blend if previous else None,
        learning,
        scale=site.settings.rating_scale,
        newer=read.sequences > previous.sequence if previous else None,
    )
    ratings = RatingModel.fit(events)
    return Model(
        blend=blend,
        ratings=ratings,
        svd=PlainSvd.fit(events),
        onboarding=Onboarding.fit(events, ratings),
        text=index_words(site.store.items, catalogue, previous),
        sequence=int(read.sequences.max(initial=0)),
        catalogue=catalogue.revision,
    )


def _against_previous(previous: Model | None, new: Model, read: SiteLog) -> AgainstPrevious | None:
    if previous is None:
        return None
    newer = read.sequences > previous.sequence
    return AgainstPrevious(*compare(read.log, newer, new.blend, previous.blend))


def _should_relearn(progress: Progress) -> bool:
    return (
        progress.events < ALWAYS_RELEARN_UNDER
        or progress.sequence - progress.learned_sequence >= RELEARN_SHARE * progress.tried_events
        or apart(now(), progress.learned_at) >= DAY
    )


def _holdout(blend: Blend) -> Holdout | None:
    if not (figures := blend.holdout):
        return None
    ndcg, popular, serving = (
        round(figure, 4) if figure is not None and math.isfinite(figure) else None
        for figure in (figures.ndcg, figures.popular, figures.serving)
    )
    return Holdout(ndcg, popular, figures.events, serving)


def _most_recent(read: SiteLog) -> list[str]:
    last = np.zeros(read.log.n_users, np.intp)
    np.maximum.at(last, read.log.users, np.arange(len(read.log)))
    return [read.users[user] for user in last.argsort()[-ACTIVE_USERS:].tolist()]


def _give_up(store: SiteStore, fate: str) -> None:
    _failed(store, f"The refit was {fate}. The machine has most likely run out of memory.")
    _finish(store, store.work.progress(), now())


def _out_of_time(started: int) -> str:
    seconds = (now() - started) / 1000
    return f"The refit ran out of time, after {seconds:,.0f} s: raise EIGENLINK_REFIT_SECONDS."


def _failed(store: SiteStore, reason: str) -> None:
    log.error(reason, extra={"fields": {"site": store.space.name}})
    store.fits.add(Fit("failed", round(time.time(), 3), reason=reason))


def _finish(store: SiteStore, before: Progress, started: int) -> None:
    store.work.note(
        refits_done=before.refits_asked,
        refit_starts=0,
        refit_crashes=0,
        tried_at=now(),
        tried_millis=now() - started,
        tried_sequence=before.sequence,
        tried_revision=before.revision,
        tried_events=before.events,
        tried_catalogue=before.catalogue,
    )
