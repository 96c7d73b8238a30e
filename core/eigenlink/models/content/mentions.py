"""Mentions: which items' titles a text names. Writers name what readers then want to open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Self
from zlib import crc32

import numpy as np

from eigenlink.models.content.terms import MAX_CHARACTERS, MAX_TITLE_CHARACTERS, UNSPACED, words_in
from eigenlink.models.events import Floats, Ints
from eigenlink.models.linalg import is_among

LONGEST_NAME = 8  # words, or characters of a script without spaces
HALF_WEIGHT_AT = 200  # a first mention this many words into a text counts for half
# A name in more than this share of the texts is part of the site's frame. A single word in more
# than the smaller share is most likely meant as an ordinary one, such as "code" or "types".
MOST_SHARE, MOST_SHARE_OF_A_WORD = 0.3, 0.03
FEW_MENTIONS = 5  # these are never too many
SAMPLED_TEXTS = 2000

# "Mercury (planet) | Our site" goes by the whole of that, and by each of its three parts.
_BETWEEN_PARTS = re.compile(r"\s[-–—|·»/]+\s|:\s|\s\(")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Names:
    """The names that belong to one title alone, and that are not too common to mean it."""

    hashes: Ints  # in order
    owners: Ints

    @classmethod
    def fit(cls, titles: Sequence[str], texts: Sequence[str]) -> Self:
        named = [(*name, at) for at, title in enumerate(titles) for name in _names(title)]
        table = np.array(named, np.uint64).reshape(-1, 3)
        _, firsts, counts = np.unique(table[:, 0], return_index=True, return_counts=True)
        hashes, lengths, owners = table[firsts[counts == 1]].T
        names, uses = cls(hashes.copy(), owners), np.zeros(len(hashes))
        sample = [text for text in texts[:: len(texts) // SAMPLED_TEXTS + 1] if text]
        for text in sample:
            uses[names._found_in(text)[0]] += 1
        most = len(sample) * np.where(lengths > 1, MOST_SHARE, MOST_SHARE_OF_A_WORD)
        kept = uses <= np.maximum(most, FEW_MENTIONS)
        return cls(hashes[kept], owners[kept].astype(np.int32))

    def mentioned_in(self, text: str) -> tuple[Ints, Floats]:
        """The positions of the titles that a text names, each with a weight from 0 to 1."""
        names, places = self._found_in(text)
        owners, firsts, counts = np.unique(
            self.owners[names], return_index=True, return_counts=True
        )
        earliness = 1 / (1 + places[firsts] / HALF_WEIGHT_AT)
        return owners, 0.7 * earliness + 0.3 * (1 - 1 / counts)

    def _found_in(self, text: str) -> tuple[Ints, Ints]:
        """Each use of a name: which one it is, and how many words come before it."""
        phrases = _phrases(_tokens(text[:MAX_CHARACTERS] if len(self.hashes) else "")).ravel()
        at = np.flatnonzero(is_among(phrases, self.hashes))
        return self.hashes.searchsorted(phrases[at]), at // LONGEST_NAME


def _names(title: str) -> set[tuple[int, int]]:
    """The hash and the length of each name that a title goes by."""
    title = title[:MAX_TITLE_CHARACTERS]
    parts = (part for part in {title, *_BETWEEN_PARTS.split(title)} if any(map(str.isalpha, part)))
    short = (tokens for tokens in map(_tokens, parts) if 0 < len(tokens) <= LONGEST_NAME)
    return {(int(_phrases(tokens)[0, len(tokens) - 1]), len(tokens)) for tokens in short}


def _phrases(tokens: Ints) -> Ints:
    """For each position, the hashes of the phrases of each length that begin there."""
    padded = np.append(tokens, np.zeros(LONGEST_NAME, np.uint64))
    phrases, running = np.empty((len(tokens), LONGEST_NAME), np.uint64), np.zeros_like(tokens)
    for length in range(LONGEST_NAME):
        phrases[:, length] = running = (running + padded[length : length + len(tokens)]) * _MIXER
    return phrases


def _tokens(text: str) -> Ints:
    return np.fromiter(chain.from_iterable(map(_word_tokens, words_in(text))), np.uint64)


@lru_cache(maxsize=2**15)
def _word_tokens(word: str) -> tuple[int, ...]:
    """The word without a final s; in a script without spaces, each character."""
    tokens: list[str] = []
    for turn, part in enumerate(UNSPACED.split(word)):
        tokens += part if turn % 2 else [part.removesuffix("s") if len(part) > 3 else part]
    return tuple(crc32(token.encode()) for token in tokens if token)
