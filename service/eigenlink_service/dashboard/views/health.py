"""Whether it works: traffic, clicks, models and rejected events."""

from flask import request
from werkzeug import Response

from eigenlink.site.inspecting import find_items
from eigenlink.site.status import status_of
from eigenlink.stats.lift import LEAST_CLICKERS
from eigenlink.stats.rejections import refused_origin
from eigenlink.stats.report import daily_growth, report
from eigenlink_service.dashboard.pages import Visit, done
from eigenlink_service.dashboard.views.settings import checklist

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
    return visit.page("models", status=status_of(store), fits=store.fits.recent())


def refit(visit: Visit) -> Response:
    visit.site.store.work.ask_refit()
    return done("models", "refit")


def roll_back(visit: Visit) -> Response:
    visit.site.store.fits.roll_back()
    return done("models", "rollback")


def rejected(visit: Visit) -> Response:
    rows = [(each, refused_origin(each.cause)) for each in visit.site.store.stats.rejections()]
    return visit.page("rejected", rows=rows)
