"""A refit: read the histories, fit every model, validate the result, and make it serve."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace

from eigenlink.domain.fits import AgainstPrevious, Fit, HoldoutScores
from eigenlink.domain.times import DAY, apart, now
from eigenlink.errors import FullError, NotFoundError, UnavailableError
from eigenlink.models.baselines.svd import PlainSvd
from eigenlink.models.content import Content
from eigenlink.models.model import MODEL_VERSION, Model
from eigenlink.models.onboarding import Onboarding
from eigenlink.models.packing import pack
from eigenlink.models.ranker import Ranker
from eigenlink.models.ranker.comparison import compare
from eigenlink.models.ratings import RatingModel
from eigenlink.operations.fit_purchases import fit_purchases
from eigenlink.operations.fold_in import index_users
from eigenlink.operations.recount import count_afresh
from eigenlink.replica import SiteReplica
from eigenlink.replica.content import fit_content
from eigenlink.replica.site_log import SiteLog
from eigenlink.storage.jobs import JobState, LastRefit, LastTraining
from eigenlink.storage.site import SiteStore

log = logging.getLogger("eigenlink.refit")

RETRAIN_SHARE = 0.1  # the MLP is trained anew after this many more events, or after a day
ALWAYS_RETRAIN_UNDER = 20_000  # events; it then takes only seconds
MAX_CRASHES = 3
MAX_STARTS = 6  # a container that runs out of memory dies whole, with nobody left to count crashes


def refit(
    site: SiteReplica, holds_lease: Callable[[], bool], timeout: type[Exception] = TimeoutError
) -> None:
    """Carry out the refit that is asked for. `timeout` is what is raised in it at its deadline."""
    store = site.store
    before, started = store.jobs.state(), now()
    if not before.refits.is_pending:
        return
    if before.refits.starts >= MAX_STARTS:
        _give_up(store, f"cut off {MAX_STARTS} times in a row")
        return
    store.jobs.count_refit_attempts(before.refits.starts + 1, before.refits.crashes)
    try:
        if (active_users := _fit_and_publish(site, before, started, holds_lease)) is not None:
            index_users(site, active_users)
    except FullError as error:
        _record_failure(store, f"The model could not be stored. {error}.")
    except NotFoundError, UnavailableError:
        raise  # the refit stays asked for, and runs again when Redis is back
    except MemoryError:
        _record_failure(store, "The refit ran out of memory.")
    except timeout:
        _record_failure(store, _out_of_time(started))
    except Exception as error:
        log.exception("a refit failed", extra={"fields": {"site": site.name}})
        _record_failure(store, f"The refit failed with {type(error).__name__}: {error}")
    _finish(store, before, started)


def crashed(store: SiteStore, cause: str) -> None:
    """A refit whose process was killed is tried again, but not for ever."""
    refits = store.jobs.state().refits
    store.jobs.count_refit_attempts(refits.starts, refits.crashes + 1)
    if refits.crashes + 1 >= MAX_CRASHES:
        _give_up(store, f"ended by {cause}, {MAX_CRASHES} times in a row")


def overran(store: SiteStore, started: int) -> None:
    """For a refit that was too deep in one calculation to see its deadline, and was killed."""
    _record_failure(store, _out_of_time(started))
    _finish(store, store.jobs.state(), started)


def _fit_and_publish(
    site: SiteReplica, before: JobState, started: int, holds_lease: Callable[[], bool]
) -> list[str] | None:
    """If the new model serves, the users to put in its index."""
    store, read = site.store, count_afresh(site)
    site.refresh()
    is_outdated = site.model is not None and site.model.is_outdated
    previous = None if is_outdated else site.model
    retrain = previous is None or _should_retrain(before)
    model = _fit(site, read, previous, retrain)
    rejection = model.ranker.rejection_reason()
    name = None if rejection else store.models.write(pack(model))
    # The comparison fits embeddings of its own, so the memory that it doesn't need goes first.
    ranker = replace(model.ranker, embeddings=model.ranker.embeddings.as_start())
    content = Content(model.content)
    del model
    against_previous = None if rejection else _against_previous(previous, ranker, content, read)
    if not holds_lease():
        raise UnavailableError("another worker has taken this refit over")
    fit = Fit(
        status="refused" if rejection else "kept",
        time=round(time.time(), 3),
        model=name,
        reason=rejection,
        seconds=(now() - started) / 1000,
        events=len(read.log),
        users=read.log.n_users,
        items=read.log.n_items,
        holdout=_holdout_scores(ranker) if retrain else None,
        learned=retrain,
        against_previous=against_previous,
    )
    store.fits.add(fit, retire_earlier=is_outdated and not rejection)
    fields = {"site": site.name, "model": name, "events": fit.events, "seconds": fit.seconds}
    log.info(rejection or "a new model serves", extra={"fields": fields})
    if retrain and not rejection:
        store.jobs.finish_training(LastTraining(started, before.counters.sequence))
    return None if rejection else read.active_users


def _fit(site: SiteReplica, read: SiteLog, previous: Model | None, retrain: bool) -> Model:
    events, catalogue = read.log, site.catalogue
    content = fit_content(site.store.items, catalogue, previous)
    ranker = Ranker.fit(
        events,
        previous.ranker if previous else None,
        retrain,
        scale=site.settings.rating_scale,
        newer=read.sequences > previous.sequence if previous else None,
        content=Content(content),
    )
    ratings = RatingModel.fit(events)
    kept = previous.baskets if previous and not retrain else None
    sales, baskets = fit_purchases(site, read, Content(content), kept)
    return Model(
        ranker=ranker,
        ratings=ratings,
        svd=PlainSvd.fit(events),
        onboarding=Onboarding.fit(events, ratings),
        content=content,
        sales=sales,
        baskets=baskets,
        sequence=int(read.sequences.max(initial=0)),
        catalogue=catalogue.revision,
    )


def _against_previous(
    previous: Model | None, new: Ranker, content: Content, read: SiteLog
) -> AgainstPrevious | None:
    if previous is None:
        return None
    newer = read.sequences > previous.sequence
    return AgainstPrevious(*compare(read.log, newer, new, previous.ranker, content))


def _should_retrain(state: JobState) -> bool:
    counters, _, last_refit, last_training, _ = state
    return (
        counters.events < ALWAYS_RETRAIN_UNDER
        or counters.sequence - last_training.sequence >= RETRAIN_SHARE * last_refit.events
        or apart(now(), last_training.at) >= DAY
    )


def _holdout_scores(ranker: Ranker) -> HoldoutScores | None:
    if not (figures := ranker.holdout):
        return None
    ndcg, popular, serving = (
        round(figure, 4) if figure is not None and math.isfinite(figure) else None
        for figure in (figures.ndcg, figures.popular, figures.serving)
    )
    return HoldoutScores(ndcg, popular, figures.events, serving)


def _give_up(store: SiteStore, fate: str) -> None:
    _record_failure(store, f"The refit was {fate}. The machine has most likely run out of memory.")
    _finish(store, store.jobs.state(), now())


def _out_of_time(started: int) -> str:
    seconds = (now() - started) / 1000
    return f"The refit ran out of time, after {seconds:,.0f} s: raise EIGENLINK_REFIT_SECONDS."


def _record_failure(store: SiteStore, reason: str) -> None:
    log.error(reason, extra={"fields": {"site": store.keyspace.name}})
    store.fits.add(Fit("failed", round(time.time(), 3), reason=reason))


def _finish(store: SiteStore, before: JobState, started: int) -> None:
    counters = before.counters
    at_start = counters.sequence, counters.revision, counters.events, counters.catalogue
    last = LastRefit(now(), now() - started, *at_start, MODEL_VERSION)
    store.jobs.finish_refit(before.refits.asked, last)
