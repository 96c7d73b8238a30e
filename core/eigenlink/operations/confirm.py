"""What events teach the catalogue: that an item is real, and its spelling, title and date.

The public key stands in a page's source and anonymous ids are free to mint, so what comes under it
counts only once browsers on several networks say the same. An item that only they have reported
is unverified until networks agree on it, or the back end names enough visitors.

A page may greet its reader by name, so under either key an unlisted page's title counts only while
`min_visitors` different visitors vouch for it.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eigenlink.domain.events import Batch
from eigenlink.domain.ids import is_page
from eigenlink.domain.records import ROW
from eigenlink.domain.votes import (
    NETWORKS_TO_AGREE,
    PENDING_CLAIMS,
    Quorum,
    Vote,
    most_varied,
    read_votes,
    stored_votes,
)
from eigenlink.errors import UnavailableError
from eigenlink.replica import SiteReplica

TITLE_FIELDS = "said_title", "agreed_title"
REST_SECONDS = 3600  # a title that has all its spare votes takes one more only so often
_ATTEMPTS = 10

Fields = dict[str, Any]
Recount = Callable[[int, list[Vote]], tuple[list[Vote], Fields]]


class Claim(NamedTuple):
    number: int
    field: str  # of the item's entry
    value: Any


Claims = dict[Claim, dict[str, None]]  # each with the users who make it, in order


class _RestingClaims:
    """The titles that this process has lately seen with all their spare votes, by site."""

    def __init__(self) -> None:
        self._claims, self._since = set[tuple[bytes, Claim]](), time.monotonic()

    def claims(self) -> set[tuple[bytes, Claim]]:
        if time.monotonic() - self._since > REST_SECONDS:
            self._claims, self._since = set(), time.monotonic()
        return self._claims


_resting = _RestingClaims()


class Confirmations:
    """Counts visitors' votes on what their events claim, and writes what has enough of them."""

    def __init__(self, site: SiteReplica) -> None:
        self._items, self._catalogue = site.store.items, site.catalogue
        self._secret = site.signer.secret

    def learn(self, batch: Batch, network: str) -> None:
        """Takes in a batch that has been stored. `network` is where a public one came from."""
        by_item: dict[int, Claims] = defaultdict(dict)
        claims = self._by_browser(batch) if batch.public else self._by_back_end(batch)
        for claim, users in claims.items():
            if self._is_open(claim):
                by_item[claim.number][claim] = users
        self._recount(list(by_item), partial(self._cast, by_item, network and self.hash(network)))

    def withdraw(self, numbers: Iterable[int], user: str, heir: str | None = None) -> None:
        """Takes back a user's votes on these items, or hands them to the account that they join.

        A title that is left without its quorum goes at once.
        """
        visitor = self.hash(user)

        def without_user(number: int, old: list[Vote]) -> tuple[list[Vote], Fields]:
            own = [vote for vote in old if vote.visitor == visitor]
            votes = [vote for vote in old if vote.visitor != visitor]
            votes += [vote._replace(visitor=self.hash(heir)) for vote in own if heir]
            return votes, {
                claim.field: None
                for key, claim in self._standing_titles(number).items()
                if any(vote.claim == key for vote in own)
                and not self._quorum(claim).is_met_by([v for v in votes if v.claim == key])
            }

        self._recount(list(numbers), without_user, withdrawing=True)

    def title_voters(self, numbers: Sequence[int]) -> Iterable[list[str]]:
        """For each item, the hashes of the visitors who vouch for the title that it has."""
        for number, stored in zip(numbers, self._items.votes(numbers), strict=True):
            titles = self._standing_titles(number)
            yield [vote.visitor for vote in read_votes(stored) if vote.claim in titles]

    def hash(self, text: str) -> str:
        return hashlib.blake2b(text.encode(), digest_size=5, key=self._secret).hexdigest()

    def _by_back_end(self, batch: Batch) -> Claims:
        catalogue, claims = self._catalogue, self._of_pages(batch, "said")
        if catalogue.unverified:
            rows = np.frombuffer(batch.rows, ROW)
            for user, item in zip(rows["user"].tolist(), rows["item"].tolist(), strict=True):
                if (number := catalogue.number(batch.items[item])) in catalogue.unverified:
                    claims[Claim(number, "unverified", False)][batch.users[user]] = None
        return claims

    def _by_browser(self, batch: Batch) -> Claims:
        catalogue, visitor = self._catalogue, dict.fromkeys(batch.users)
        claims = {
            claim: users
            for claim, users in self._of_pages(batch, "agreed").items()
            if catalogue.rules.is_own(catalogue.ids[claim.number])
            or catalogue.entry(claim.number).listed
        }
        for item in set(batch.items):
            number = catalogue.number(item)
            if number in catalogue.unverified and catalogue.rules.is_own(item):
                claims[Claim(number, "agreed", True)] = visitor
                if item != catalogue.ids[number] and not catalogue.entry(number).listed:
                    claims[Claim(number, "spelling", item)] = visitor
        return claims

    def _of_pages(self, batch: Batch, prefix: str) -> Claims:
        """The titles and dates in a batch, with the one that was said last at the end."""
        claims: Claims = defaultdict(dict)
        for page in batch.metadata:
            number = self._catalogue.number(page.item)
            for name, value in (("title", page.title), ("published", page.published)):
                if value and number is not None and not self._catalogue.entry(number).deleted:
                    claim = Claim(number, f"{prefix}_{name}", value)
                    claims[claim] = claims.pop(claim, {})
                    claims[claim][page.user] = None
        return claims

    def _is_open(self, claim: Claim) -> bool:
        """Whether a vote for this claim could change anything. On most page views it can't."""
        entry = self._catalogue.entry(claim.number)
        if claim.field == "agreed_title" and entry.title:
            return False
        if getattr(entry, claim.field) != claim.value:
            return True
        is_voted_title = claim.field in TITLE_FIELDS and not self._is_trusted(claim)
        return is_voted_title and (self._secret, claim) not in _resting.claims()

    def _is_trusted(self, claim: Claim) -> bool:
        """Whether the back end's word is enough."""
        is_listed = self._catalogue.entry(claim.number).listed
        needs_votes = is_page(self._catalogue.ids[claim.number]) and not is_listed
        return claim.field == "said_published" or (claim.field == "said_title" and not needs_votes)

    def _quorum(self, claim: Claim) -> Quorum:
        item = self._catalogue.ids[claim.number]
        counts_visitors = claim.field in (*TITLE_FIELDS, "unverified")
        visitors = self._catalogue.rules.min_visitors(item) if counts_visitors else 1
        is_back_ends = claim.field in ("said_title", "unverified")
        return Quorum(visitors, 0 if is_back_ends else NETWORKS_TO_AGREE)

    def _key(self, claim: Claim) -> str:
        return self.hash(f"{claim.field} {claim.value}")

    def _standing_titles(self, number: int) -> dict[str, Claim]:
        entry = self._catalogue.entry(number)
        claims = (Claim(number, field, getattr(entry, field)) for field in TITLE_FIELDS)
        return {self._key(claim): claim for claim in claims if claim.value}

    def _cast(
        self, by_item: Mapping[int, Claims], network: str, number: int, votes: list[Vote]
    ) -> tuple[list[Vote], Fields]:
        """An item's votes with the new ones added, and the fields that they carry."""
        entry, fields = self._catalogue.entry(number), Fields()
        titles = {claim.field: key for key, claim in self._standing_titles(number).items()}
        for claim, users in by_item[number].items():
            if self._is_trusted(claim):
                fields[claim.field] = claim.value
                continue
            key, quorum = self._key(claim), self._quorum(claim)
            new = (Vote(key, self.hash(user), network) for user in [*users][-quorum.votes_kept :])
            own = [*dict.fromkeys([*(vote for vote in votes if vote.claim == key), *new])]
            own = most_varied(own, quorum.votes_kept)
            votes = [vote for vote in votes if vote.claim != key] + own
            if not quorum.is_met_by(own):
                continue
            fields[claim.field] = claim.value
            # Spent votes go, so that one more can't bring back what has since been replaced.
            spent: str | None = key
            if claim.field in TITLE_FIELDS:
                spent, titles[claim.field] = titles.get(claim.field), key
                if len(own) == quorum.votes_kept:
                    _resting.claims().add((self._secret, claim))
            if spent != titles.get(claim.field):
                votes = [vote for vote in votes if vote.claim != spent]
        room = PENDING_CLAIMS * self._quorum(Claim(number, "agreed_title", "")).votes_kept
        pending = [vote for vote in votes if vote.claim not in titles.values()]
        dropped = set(pending) - set(most_varied(pending, room))
        changed = {name: value for name, value in fields.items() if getattr(entry, name) != value}
        return [vote for vote in votes if vote not in dropped], changed

    def _recount(self, numbers: Sequence[int], recount: Recount, withdrawing: bool = False) -> None:
        """Writes these items' new votes and fields, and starts again if others voted meanwhile."""
        for _ in range(_ATTEMPTS):
            changes: dict[int | str, Fields] = {}
            for number, stored in zip(numbers, self._items.votes(numbers), strict=True):
                old = read_votes(stored)
                votes, fields = recount(number, old)
                if fields or set(votes) != set(old):
                    changes |= dict.fromkeys(self._catalogue.members(number), fields)
                    changes[number] = fields | {"votes": stored_votes(votes), "votes_seen": stored}
            if not changes or self._items.change(changes, withdrawing):
                return
        raise UnavailableError("an item's votes keep changing under this request")
