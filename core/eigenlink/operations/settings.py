"""Changing a site's settings."""

from collections.abc import Mapping
from typing import Any

from eigenlink.replica import SiteReplica
from eigenlink.storage.config import change_config

_SHAPE_THE_MODEL = "rating_scale", "event_weights", "exclude_patterns", "allowed_origins"


def change_settings(site: SiteReplica, changes: Mapping[str, Any]) -> None:
    before, jobs = site.settings, site.store.jobs
    change_config(site.store.keyspace, lambda config: config.with_settings(changes))
    site.sync()
    if site.settings.retention_days != before.retention_days:
        jobs.mark_pruned(0)
    if any(getattr(site.settings, name) != getattr(before, name) for name in _SHAPE_THE_MODEL):
        jobs.mark_model_stale()
    if site.catalogue.has_aliases and site.settings.allowed_origins != before.allowed_origins:
        jobs.request_recount()  # pages that are now one share their visitors
