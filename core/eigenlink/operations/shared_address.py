"""Noticing that visitors seem to share an address, because a proxy stands for them all.

A page is shown only once several networks have opened it, so such a site's lists stay empty.
"""

import hashlib
from collections import Counter, defaultdict
from typing import NamedTuple

from eigenlink.replica import SiteReplica
from eigenlink.storage.arrivals import KEPT, add_arrivals, recent_arrivals

MIN_VISITORS = 10  # an owner who tries a few browsers and private windows stays under this
MIN_CLAIMS = 3  # fewer visitors will do, if an untrusted proxy names this many addresses for them
SHARE = 0.9  # of the visitors

_HASH_BYTES = 2  # so short that a great many visitors, or addresses, share each value


class Arrival(NamedTuple):
    """A visitor's request under the public key."""

    site: SiteReplica
    visitor: str
    network: str
    claimed: str  # the address that the sender says it forwards for, if that was not believed

    def hashed(self) -> str:
        def short(text: str) -> str:
            return hashlib.blake2b(
                text.encode(), digest_size=_HASH_BYTES, key=self.site.signer.secret
            ).hexdigest()

        return f"{short(self.visitor)} {short(self.network)} {self.claimed and short(self.claimed)}"


def note_arrivals(arrivals: list[Arrival]) -> None:
    by_site: dict[SiteReplica, list[Arrival]] = defaultdict(list)
    for arrival in arrivals:
        by_site[arrival.site].append(arrival)
    for site, own in by_site.items():
        add_arrivals(site.store.keyspace, [arrival.hashed() for arrival in own[-KEPT:]])


def shared_address_warning(site: SiteReplica) -> str | None:
    rows = (arrival.split(" ") for arrival in recent_arrivals(site.store.keyspace))
    latest = {visitor: (network, claimed) for visitor, network, claimed in rows}
    networks = Counter(network for network, _ in latest.values())
    claims = [claimed for _, claimed in latest.values() if claimed]
    # Two networks, as proxies often come in pairs. A CDN has many, and is known by its claims.
    shared = max(sum(count for _, count in networks.most_common(2)), len(claims))
    has_evidence = shared >= MIN_VISITORS or len(set(claims)) >= MIN_CLAIMS
    if not has_evidence or shared < SHARE * len(latest):
        return None
    return (
        f"{shared} of the last {len(latest)} visitors seem to share one address or a few, which "
        "can keep pages withheld: if a proxy or CDN is in front of Eigenlink, have it send "
        "X-Forwarded-For, and name its addresses in EIGENLINK_TRUSTED_PROXIES."
    )
