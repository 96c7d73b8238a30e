"""Whether it works: traffic, clicks, models and rejected events."""

from itertools import dropwhile

from flask import request
from werkzeug import Response

from eigenlink.site.inspecting import find_items
from eigenlink.site.status import status_of
from eigenlink.stats.lift import LEAST_CLICKERS
from eigenlink.stats.rejections import DEAD_PUBLIC_KEY, refused_origin
from eigenlink.stats.report import daily_growth, report
from eigenlink.store.fits import FITS_KEPT
from eigenlink_service.dashboard.pages import Visit, done
from eigenlink_service.dashboard.views.setup import checklist

PERIODS = (7, 30, 90, 365)


def overview(visit: Visit) -> Response:
    site = visit.site
    status = status_of(site.store)
    if not (status.events and status.model):
        return visit.page("setup", is_home=True, **checklist(visit))
    stats, fits = report(site, 30), site.store.fits.recent()
    return visit.page(
        "overview",
        status=status,
        stats=stats,
        top=find_items(site, 8),
        fits=fits,
        rejections=site.store.stats.rejections(),
        memory_limit=int(site.store.space.info("memory").get("maxmemory", 0)),
        growth=daily_growth(stats.days),
    )


def clicks(visit: Visit) -> Response:
    days = asked if (asked := request.args.get("days", 0, int)) in PERIODS else 30
    stats = report(visit.site, days)
    placements = [(row.placement, row) for row in stats.placements]
    return visit.page(
        "clicks",
        stats=stats,
        placements=placements,
        days=days,
        periods=PERIODS,
        least=LEAST_CLICKERS,
    )


def models(visit: Visit) -> Response:
    store = visit.site.store
    fits = store.fits.recent()
    # A routine refit keeps the ranker of the fit before it, and is not scored beside popularity.
    in_use = dropwhile(lambda fit: fit.status != "serving", fits)
    scored = (fit.holdout for fit in in_use if fit.status in ("serving", "kept", "retired"))
    holdout = next(filter(None, scored), None)
    return visit.page("models", status=status_of(store), fits=fits, holdout=holdout, most=FITS_KEPT)


def refit(visit: Visit) -> Response:
    visit.once(visit.site.store.work.ask_refit)
    return done("models", "refit")


def roll_back(visit: Visit) -> Response:
    """The form names the model that its page showed in use, which may no longer be."""
    visit.once(lambda: visit.site.store.fits.roll_back(request.form.get("model")))
    return done("models", "rollback")


def rejected(visit: Visit) -> Response:
    rows = [(each, refused_origin(each.cause)) for each in visit.site.store.stats.rejections()]
    return visit.page("rejected", rows=rows, dead_public_key=DEAD_PUBLIC_KEY)
