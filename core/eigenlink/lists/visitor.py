"""Whom a read is for, and which of their items may shape its answer."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from eigenlink.ids import item_id, user_id
from eigenlink.lists.queries import ForVisitor, Id
from eigenlink.models.events import Bools, History, Ints
from eigenlink.site import Site
from eigenlink.store.caches import Cache


class Visitor:
    """Making one is the one look at the site that a read takes."""

    def __init__(self, site: Site, query: ForVisitor, cache: Cache, public: bool) -> None:
        self.site, self.public, self._given = site, public, query.history
        self.user = None if query.user is None else user_id(query.user)
        self.look = site.look(self.user or "", cache)
        self.model, self.model_name = site.model, site.model_name

    @cached_property
    def history(self) -> History:
        if self._given is not None:
            return History.of(self.numbers(self._given, "history"))
        return self.site.history(self.user or "", self.look.head)

    @cached_property
    def evidence(self) -> History:
        """The part of the history that a model is shown."""
        if self._given is None and not self.public:
            return self.history
        kept = self.may_steer(self.history.items)
        return (
            self.history if kept.all() else History._make(column[kept] for column in self.history)
        )

    @property
    def may_use_cache(self) -> bool:
        """Caches are made from a whole stored history."""
        return bool(self.look.head.revision) and (not self.public or self.evidence is self.history)

    def may_steer(self, items: Ints) -> Bools:
        """What a model knows of a page with one visitor is that visitor's history.

        So the public key can't ask by a page that is private or has too few real visitors, and no
        key by one whose visitors have all been erased, which an older model may still know.
        """
        catalogue, visitors = self.site.catalogue, self.site.live.visitors[items]
        if self.public:
            return (visitors >= catalogue.floors[items]) & ~catalogue.private[items]
        return visitors >= np.minimum(catalogue.floors[items], 1)

    def numbers(self, items: Iterable[Id], field: str) -> Ints:
        return self.site.catalogue.numbers(item_id(item, field) for item in items)
