"""Everything that one refit makes. A request uses one such model throughout."""

import mmap
import typing
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

from eigenlink.models.baselines.svd import PlainSvd
from eigenlink.models.content import NO_CONTENT, ContentModel
from eigenlink.models.events import Log
from eigenlink.models.onboarding import Onboarding
from eigenlink.models.packing import OutdatedModelError, assemble, layout_of, read_fields
from eigenlink.models.purchases import Baskets, Sales
from eigenlink.models.ranker import Ranker
from eigenlink.models.ranker.model import FEATURE_NAMES
from eigenlink.models.ratings import RatingModel


@dataclass(frozen=True)
class Model:
    ranker: Ranker
    ratings: RatingModel
    svd: PlainSvd
    onboarding: Onboarding
    content: ContentModel
    sales: Sales = field(default_factory=Sales.empty)
    baskets: Baskets | None = None
    sequence: int = 0  # of the last event that it was fitted on
    catalogue: int = 0  # the revision of the catalogue whose words `content` holds
    is_outdated: bool = False  # another release fitted it, and some parts have been left out

    @classmethod
    @cache
    def untrained(cls) -> Self:
        """A model of no events. Its ranker goes by the live counts alone."""
        log = Log.empty()
        ratings = RatingModel.fit(log)
        onboarding = Onboarding.fit(log, ratings)
        return cls(Ranker.fit(log), ratings, PlainSvd.fit(log), onboarding, NO_CONTENT.model)

    @classmethod
    def load(cls, data: mmap.mmap) -> Self:
        """A stored model. Any part that this release can't use is replaced by an untrained one."""
        stored, kinds, parts = read_fields(data), typing.get_type_hints(cls), {}
        for name in stored.keys() & kinds.keys():
            with suppress(OutdatedModelError):
                parts[name] = assemble(kinds[name], stored[name])
        if parts.keys() == kinds.keys():
            return cls(**parts)
        if "content" not in parts:
            parts["catalogue"] = 0
        return replace(replace(cls.untrained(), **parts), is_outdated=True)


# It changes with any field of a model and with any feature, and a refit is then due.
MODEL_VERSION = f"{zlib.crc32(repr((layout_of(Model), FEATURE_NAMES)).encode()):08x}"
