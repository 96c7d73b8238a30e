"""Whether it works: traffic, clicks, models and rejected events."""

from itertools import dropwhile

from flask import request
from werkzeug import Response

from eigenlink.analytics.lift import LEAST_CLICKERS
from eigenlink.analytics.rejections import DEAD_PUBLIC_KEY, refused_origin
from eigenlink.analytics.report import daily_growth
from eigenlink.domain.fits import FITS_KEPT
from eigenlink.operations.models import ask_refit, recent_fits, roll_back_model
from eigenlink.operations.read_items import find_items
from eigenlink.operations.read_stats import recent_rejections, report
from eigenlink.operations.status import redis_memory, status_of
from eigenlink_service.dashboard.pages import Visit, done
from eigenlink_service.dashboard.views.setup import checklist

PERIODS = (7, 30, 90, 365)


def overview(visit: Visit) -> Response:
    site = visit.site
    status = status_of(site)
    if not (status.events and status.model):
        return visit.page("setup", is_home=True, **checklist(visit))
    stats, fits = report(site, 30), recent_fits(site)
    return visit.page(
        "overview",
        status=status,
        stats=stats,
        top=find_items(site, 8),
        fits=fits,
        rejections=recent_rejections(site),
        memory_limit=redis_memory(site)[1],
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
    site = visit.site
    fits = recent_fits(site)
    # A routine refit keeps the ranker of the fit before it, and is not scored beside popularity.
    in_use = dropwhile(lambda fit: fit.status != "serving", fits)
    scored = (fit.holdout for fit in in_use if fit.status in ("serving", "kept", "retired"))
    holdout = next(filter(None, scored), None)
    return visit.page("models", status=status_of(site), fits=fits, holdout=holdout, most=FITS_KEPT)


def refit(visit: Visit) -> Response:
    visit.once(lambda: ask_refit(visit.site))
    return done("models", "refit")


def roll_back(visit: Visit) -> Response:
    """The form names the model that its page showed in use, which may no longer be."""
    visit.once(lambda: roll_back_model(visit.site, request.form.get("model")))
    return done("models", "rollback")


def rejected(visit: Visit) -> Response:
    rows = [(each, refused_origin(each.cause)) for each in recent_rejections(visit.site)]
    return visit.page("rejected", rows=rows, dead_public_key=DEAD_PUBLIC_KEY)
