"""From text in any script to weighted terms. A term is known only by its hash."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np

from eigenlink.models.events import Floats, Ints

MAX_CHARACTERS = 5000
MAX_TITLE_CHARACTERS = 300
STEM_LETTERS = 6
TITLE_WEIGHT = 1.0
MAX_BODY_WEIGHT = 0.7

# Latin, Greek and Cyrillic accents, Hebrew points and Arabic vowel signs: people often omit them.
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f]+")
STROKES = str.maketrans("øłđħı", "oldhi")
# Thai and Lao, Myanmar, Khmer, kana, Han, and Hangul, whose words carry their particles.
HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
UNSPACED = re.compile(
    f"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff{HAN}\uac00-\ud7af]+)"
)
IDEOGRAPH = re.compile(f"[{HAN}]")


class Document(NamedTuple):
    """What an item says of itself."""

    title: str = ""
    text: str = ""
    tags: Sequence[str] = ()
    is_hidden: bool = False  # it is described, but shapes no search and no other item's lists
    links: Sequence[int] = ()  # the items that its main text links to
    attributes: Sequence[tuple[str, str]] = ()  # each one's name, and its value if that is text

    @property
    def labels(self) -> list[str]:
        """Its tags and its attributes, each of which counts as one term."""
        return [*self.tags, *map(" ".join, self.attributes)]

    @property
    def words(self) -> str:
        """All of it as one text, whose first line is the title."""
        short = " ".join([*self.tags, *(value for _, value in self.attributes if value)])
        return f"{' '.join(self.title.split())}\n{short}\n{self.text[:MAX_CHARACTERS]}"


class Terms(NamedTuple):
    """One text's distinct terms, those of its title first, with weights from 0 to 1."""

    hashes: Ints
    weights: Floats


def terms_of(text: str) -> Terms:
    """The first line is the title. Elsewhere a term gains weight as it repeats, up to a limit."""
    cut = min(len(text.partition("\n")[0]), MAX_TITLE_CHARACTERS)
    title = dict.fromkeys(_hashes(text[:cut]), 0)
    counts = Counter(title)
    counts.update(_hashes(text[cut:MAX_CHARACTERS]))
    repeats = np.fromiter(counts.values(), np.float32, len(counts))
    weights = MAX_BODY_WEIGHT * repeats / (repeats + 1)
    weights[: len(title)] = TITLE_WEIGHT
    return Terms(np.fromiter(counts, np.uint32, len(counts)), weights)


def joined(texts: Sequence[Terms]) -> tuple[Terms, Ints]:
    """All these texts' terms end to end, and where each text starts."""
    hashes = np.concatenate([np.zeros(0, np.uint32), *(text.hashes for text in texts)])
    weights = np.concatenate([np.zeros(0, np.float32), *(text.weights for text in texts)])
    starts = np.cumsum([0, *(len(text.hashes) for text in texts)], dtype=np.int32)
    return Terms(hashes, weights), starts


def tag_terms(tags: Sequence[str]) -> Terms:
    """Each tag as one term."""
    hashes = {crc32(" ".join(words_in(tag) or [tag]).encode(errors="replace")) for tag in tags}
    return Terms(np.array(sorted(hashes), np.uint32), np.ones(len(hashes), np.float32))


def words_in(text: str) -> list[str]:
    """The words, without regard to case, accents or full-width forms."""
    text = unicodedata.normalize("NFKD", text).casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENTS.sub("", text)).translate(STROKES)
    return _word().findall(text.replace("_", " "))


def _hashes(text: str) -> Iterator[int]:
    return chain.from_iterable(map(_word_hashes, words_in(text)))


@lru_cache(maxsize=2**15)
def _word_hashes(word: str) -> tuple[int, ...]:
    """A word and its stem; in a script without spaces, each ideograph and pair of characters."""
    terms = []
    for turn, part in enumerate(UNSPACED.split(word)):
        if turn % 2 and len(part) > 1:
            terms += IDEOGRAPH.findall(part) + [part[i : i + 2] for i in range(len(part) - 1)]
        elif part:
            terms += dict.fromkeys([part, _stem(part)])
    return tuple(crc32(term.encode()) for term in terms)


def _stem(word: str) -> str:
    """Cutting a word short joins most of its forms, in any language that inflects at the end."""
    return word.removesuffix("s")[:STEM_LETTERS] if len(word) > 3 and word.isalpha() else word


@cache
def _word() -> re.Pattern[str]:
    r"""Letters, digits and marks: `\w` alone would split Indic and Thai words at each vowel."""
    marks = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[\w{marks}]+")
