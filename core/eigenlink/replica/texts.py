"""Items' words: for a refit to index, and for each process to keep up with between refits."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.models.content import FreshTexts, TextIndex
from eigenlink.models.content.fresh import LIMIT, Embedded, embedded
from eigenlink.models.content.terms import MAX_CHARACTERS
from eigenlink.models.model import Model
from eigenlink.replica.backlog import Backlog
from eigenlink.storage.items import Items

CHARACTERS_AT_ONCE = 10_000  # are embedded together, in a few milliseconds

Update = tuple[int, int, Embedded | None]  # a revision, the item that it changed, and its words


def words_of(items: Items, catalogue: Catalogue, numbers: Sequence[int]) -> Iterator[str]:
    """Each item's title, tags and text, with the title as the first line."""
    entries = [catalogue.entry(number) for number in numbers]
    texts = items.texts([n for n, entry in zip(numbers, entries, strict=True) if entry.has_text])
    for entry in entries:
        title = " ".join((entry.shown_title or "").split())
        text = next(texts)[:MAX_CHARACTERS] if entry.has_text else ""
        yield f"{title}\n{' '.join(entry.tags)}\n{text}".rstrip()


def index_words(items: Items, catalogue: Catalogue, previous: Model | None) -> TextIndex:
    """An index of the items that could be shown: the previous model's, if that is still right."""
    numbers = np.flatnonzero(catalogue.has_words & ~catalogue.is_unshowable).tolist()
    if previous and not items.count_rewritten(previous.catalogue):
        indexed = previous.text.rows.items
        if indexed is not None and indexed.tolist() == numbers:
            return previous.text
    # A hidden item's words shape no search, or a search would show that they exist.
    hidden = [catalogue.entry(number).hidden for number in numbers]
    return TextIndex.fit(list(words_of(items, catalogue, numbers)), numbers, hidden)


class TextUpdater:
    def __init__(self, items: Items, blocking: bool) -> None:
        self._items, self._blocking = items, blocking
        self._index, self._revision = Model.untrained().text, 0
        self._fresh: FreshTexts | None = None
        self._backlog = Backlog[Update](blocking)

    def current(self, model: Model | None, catalogue: Catalogue) -> FreshTexts | None:
        """The words that have been written since the model was fitted.

        After a change to very many texts, some keep their earlier words for a few seconds.
        """
        index = model.text if model else Model.untrained().text
        if index is not self._index:
            self._index, self._revision = index, model.catalogue if model else 0
            self._fresh, self._backlog = None, Backlog(self._blocking)
        if catalogue.revision > self._revision:
            for revision, number, words in self._backlog.results(partial(self._updates, catalogue)):
                self._revision = revision
                if words is not None:
                    self._fresh = self._fresh or FreshTexts()
                    self._fresh.put(number, words)
        return self._fresh

    def _updates(self, catalogue: Catalogue) -> Iterator[Update]:
        """One for each rewritten item, and then one without words for the revision reached."""
        embedder, last = self._index.embedder, catalogue.revision
        revisions = self._items.rewritten_between(self._revision, last, LIMIT)
        rows = zip(revisions, words_of(self._items, catalogue, list(revisions)), strict=True)
        for run in _runs(rows):
            for number, words in zip(run, embedded(list(run.values()), embedder), strict=True):
                yield revisions[number], number, words
        yield last, 0, None


def _runs(rows: Iterator[tuple[int, str]]) -> Iterator[dict[int, str]]:
    run: dict[int, str] = {}
    size = 0
    for number, text in rows:
        run[number], size = text, size + len(text) + 1
        if size >= CHARACTERS_AT_ONCE:
            yield run
            run, size = {}, 0
    yield run
