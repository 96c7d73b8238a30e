"""Items' words: for a refit to index, and for each process to keep up with between refits."""

from collections.abc import Iterator, Sequence
from functools import cache

from eigenlink.models.text import FreshTexts, TextIndex
from eigenlink.models.text.fresh import LIMIT
from eigenlink.models.text.terms import MAX_CHARACTERS
from eigenlink.site.catalogue import Catalogue
from eigenlink.site.model import Model
from eigenlink.store.items import Items


def words_of(items: Items, catalogue: Catalogue, numbers: Sequence[int]) -> Iterator[str]:
    """Each item's title, tags and text, with the title as the first line."""
    entries = [catalogue.entry(number) for number in numbers]
    texts = items.texts([n for n, entry in zip(numbers, entries, strict=True) if entry.has_text])
    for entry in entries:
        title = " ".join((entry.shown_title or "").split())
        text = next(texts)[:MAX_CHARACTERS] if entry.has_text else ""
        yield f"{title}\n{' '.join(entry.tags)}\n{text}".rstrip()


class Words:
    def __init__(self, items: Items) -> None:
        self._items = items
        self._fresh: FreshTexts | None = None
        self._indexed = self._revision = 0

    def current(
        self, model: Model | None, catalogue: Catalogue
    ) -> tuple[TextIndex, FreshTexts | None]:
        """The model's index, and the words that have been written since it was made."""
        indexed = model.catalogue if model else 0
        if indexed != self._indexed:
            self._fresh, self._indexed, self._revision = None, indexed, indexed
        if catalogue.revision > self._revision:
            changed = self._items.rewritten_since(self._revision, LIMIT)
            numbers = [number for number in changed if number < len(catalogue)]
            for number, words in zip(
                numbers, words_of(self._items, catalogue, numbers), strict=True
            ):
                if self._fresh is None:
                    self._fresh = FreshTexts()
                self._fresh.put(number, words)
            self._revision = catalogue.revision
        return model.text if model else _no_index(), self._fresh


@cache
def _no_index() -> TextIndex:
    return TextIndex.fit([])
