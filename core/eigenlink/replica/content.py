"""Items' own words: for a refit to fit, and for each process to keep up with between refits."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter

import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.attributes import attribute_terms
from eigenlink.models.content import NO_CONTENT, Content, ContentModel, Document
from eigenlink.models.content.fresh import LIMIT
from eigenlink.models.content.model import Described
from eigenlink.models.content.terms import MAX_CHARACTERS
from eigenlink.models.model import Model
from eigenlink.replica.backlog import Backlog
from eigenlink.storage.items import Items

CHARACTERS_AT_ONCE = 10_000  # are described together, in a few milliseconds
DOCUMENT_COST = 500  # even an empty document takes as long as this many characters

Update = tuple[int, int, Described | None]  # a revision, the item that it changed, and its words


def fit_content(items: Items, catalogue: Catalogue, previous: Model | None = None) -> ContentModel:
    """A model of the items that could be shown: the previous one, if that is still right."""
    numbers = np.flatnonzero(catalogue.has_words & ~catalogue.is_unshowable).tolist()
    if previous and not items.count_rewritten(previous.catalogue):
        fitted = previous.content.rows.items
        if fitted is not None and fitted.tolist() == numbers:
            return previous.content
    return ContentModel.fit(list(_documents(items, catalogue, numbers)), numbers)


class ContentUpdater:
    def __init__(self, items: Items, blocking: bool) -> None:
        self._items, self._blocking = items, blocking
        self._content, self._revision = Content(NO_CONTENT.model), 0
        self._backlog = Backlog[Update](blocking)

    def current(self, model: Model | None, catalogue: Catalogue) -> Content:
        """The model's content, with what has been written since it was fitted.

        After a change to very many texts, some keep their earlier words for a few seconds.
        """
        model = model or Model.untrained()
        if model.content is not self._content.model:
            self._content, self._revision = Content(model.content), model.catalogue
            self._backlog = Backlog(self._blocking)
        if catalogue.revision > self._revision:
            for revision, number, words in self._backlog.results(partial(self._updates, catalogue)):
                self._revision = revision
                if words is not None:
                    self._content.put(number, words)
        return self._content

    def _updates(self, catalogue: Catalogue) -> Iterator[Update]:
        """One for each rewritten item, and then one without words for the revision reached."""
        model, last = self._content.model, catalogue.revision
        stored = self._items.rewritten_between(self._revision, last, LIMIT)
        numbers = catalogue.merged(np.array([*stored], np.intp)).tolist()
        revisions = dict(sorted(zip(numbers, stored.values(), strict=True), key=itemgetter(1)))
        rows = zip(revisions, _documents(self._items, catalogue, list(revisions)), strict=True)
        for run in _runs(rows):
            for number, words in zip(run, model.describe(list(run.values())), strict=True):
                yield revisions[number], number, words
        yield last, 0, None


def read_texts_and_links(
    items: Items, catalogue: Catalogue, numbers: Sequence[int]
) -> Iterator[tuple[str, list[str]]]:
    """The two fields that no process keeps, for each of these items."""
    entries = {number: catalogue.entry(number) for number in numbers}
    texts = items.texts([catalogue.holder(n, "has_text") for n in numbers if entries[n].has_text])
    links = items.links([catalogue.holder(n, "has_links") for n in numbers if entries[n].has_links])
    for entry in map(entries.__getitem__, numbers):
        yield next(texts) if entry.has_text else "", next(links) if entry.has_links else []


def _documents(items: Items, catalogue: Catalogue, numbers: Sequence[int]) -> Iterator[Document]:
    contents = read_texts_and_links(items, catalogue, numbers)
    for number, (text, links) in zip(numbers, contents, strict=True):
        entry = catalogue.entry(number)
        yield Document(
            entry.shown_title or "",
            text[:MAX_CHARACTERS],
            entry.tags,
            entry.hidden or _repeats_variant(catalogue, number),
            catalogue.numbers(links).tolist(),
            attribute_terms(entry.attributes or {}),
        )


def _repeats_variant(catalogue: Catalogue, number: int) -> bool:
    """Whether its group's first item stands for it. Sizes would crowd all else out."""
    first = min(catalogue.groups.members(number))
    own, other = catalogue.entry(number), catalogue.entry(first)
    is_same = (own.title, own.language) == (other.title, other.language)
    return first != number and is_same and bool(own.title) and not other.hidden


def _runs(rows: Iterator[tuple[int, Document]]) -> Iterator[dict[int, Document]]:
    run: dict[int, Document] = {}
    size = 0
    for number, document in rows:
        run[number], size = document, size + len(document.words) + DOCUMENT_COST
        if size >= CHARACTERS_AT_ONCE:
            yield run
            run, size = {}, 0
    if run:
        yield run
