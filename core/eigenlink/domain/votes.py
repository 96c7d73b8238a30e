"""Who has vouched for which claim about an item, such as its title, and whether enough have.

A vote holds only short keyed hashes, so an unconfirmed title is stored nowhere.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

NETWORKS_TO_AGREE = 3  # under the public key
SPARE_VOTES = 10  # kept beyond a quorum, so that one erasure doesn't undo what many agree on
PENDING_CLAIMS = 4  # an item has room for so many claims' worth of votes that have no quorum


class Vote(NamedTuple):
    claim: str
    visitor: str
    network: str  # empty under the secret key


class Quorum(NamedTuple):
    """How many different visitors, and networks, must make a claim."""

    visitors: int
    networks: int

    @property
    def votes_kept(self) -> int:
        return max(self) + SPARE_VOTES

    def is_met_by(self, votes: Sequence[Vote]) -> bool:
        visitors, networks = {vote.visitor for vote in votes}, {vote.network for vote in votes}
        return len(visitors) >= self.visitors and len(networks) >= self.networks


def read_votes(stored: str) -> list[Vote]:
    """Oldest first."""
    return [Vote(*vote.split(":")) for vote in stored.split()]


def stored_votes(votes: Iterable[Vote]) -> str:
    return " ".join(map(":".join, dict.fromkeys(votes)))


def most_varied(votes: Sequence[Vote], count: int) -> list[Vote]:
    """The newest votes, in their order, such that no one visitor or network crowds others out."""
    repeats: dict[Vote, int] = {}
    seen = Counter[str]()
    for vote in reversed(votes):
        repeats[vote] = seen[vote.visitor] + seen[vote.network]
        seen.update((vote.visitor, vote.network))
    kept = set(sorted(repeats, key=repeats.__getitem__)[:count])
    return [vote for vote in votes if vote in kept]
