"""Snapshots built by hand, so that ranking policy is tested with no Redis."""

from dataclasses import replace

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.items import Entry
from eigenlink.domain.settings import Settings
from eigenlink.models.content import NO_CONTENT
from eigenlink.models.events import History
from eigenlink.models.model import Model
from eigenlink.recommend.pipeline import recommend
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor
from tests.models.planted import counts_of


def snapshot_of(log, ranker=None, entries=None, content=NO_CONTENT, **settings):
    """Item n is the page /n. `entries` holds the fields of some items' entries, by number."""
    catalogue = Catalogue(Settings(**settings))
    changed = [(number, Entry(**fields)) for number, fields in (entries or {}).items()]
    catalogue.update([f"/{number}" for number in range(log.n_items)], changed, 1)
    model = ranker and replace(Model.untrained(), ranker=ranker)
    return Snapshot(catalogue, counts_of(log), model, content)


def ranked(snapshot, history=(), **fields):
    request = Request(**fields)
    history = history if isinstance(history, History) else History.of(history)
    return recommend(snapshot, Visitor.of(snapshot, history, request), request)


def items(snapshot, history=(), **fields):
    return ranked(snapshot, history, **fields).items
