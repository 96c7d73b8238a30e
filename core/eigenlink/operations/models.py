"""The owner's control of models: asking for a refit, reading the record, and rolling back."""

from eigenlink.domain.fits import Fit
from eigenlink.replica import SiteReplica


def ask_refit(site: SiteReplica) -> int:
    """Gives a ticket for `is_refit_done`."""
    return site.store.jobs.ask_refit()


def is_refit_done(site: SiteReplica, ticket: int) -> bool:
    return site.store.jobs.state().refits.done >= ticket


def is_refit_running(site: SiteReplica) -> bool:
    return site.store.jobs.is_leased("refit")


def recent_fits(site: SiteReplica) -> list[Fit]:
    """Newest first."""
    return site.store.fits.recent()


def roll_back_model(site: SiteReplica, model: str | None) -> None:
    site.store.fits.roll_back(model)
