"""Which network addresses a source may be fetched from."""

import os
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import NamedTuple, Self

from eigenlink.domain.keys import DEFAULT_SITE

Address = IPv4Address | IPv6Address
VARIABLE = "EIGENLINK_SOURCE_NETWORKS"

# Clouds' metadata services that are not at a link-local address.
_METADATA = frozenset(
    map(ip_address, ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16"))
)
_NAT64 = IPv6Network("64:ff9b::/96")


class AddressPolicy(NamedTuple):
    allows_private: bool = False
    networks: Sequence[IPv4Network | IPv6Network] = ()  # that the operator allows to every site

    @classmethod
    def for_site(cls, name: str) -> Self:
        """The default site is the operator's own. Any other may belong to a stranger."""
        networks = os.environ.get(VARIABLE, "").replace(",", " ").split()
        return cls(name == DEFAULT_SITE, [ip_network(each, strict=False) for each in networks])

    def refusal(self, host: str) -> str | None:
        """Why nothing may connect to this IP address."""
        address = _unwrapped(ip_address(host.partition("%")[0]))
        if address.is_link_local or address in _METADATA:
            return "it is at a link-local or metadata address, which is never read"
        if address.is_multicast or address.is_unspecified:
            return "it is at an address that no server has"
        is_public = address.is_global and not getattr(address, "is_site_local", False)
        if is_public or self.allows_private or any(address in each for each in self.networks):
            return None
        return f"it is at a private address, which the operator can allow with {VARIABLE}"


def _unwrapped(address: Address) -> Address:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
