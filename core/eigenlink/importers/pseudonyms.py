"""Ids for the people whom a file knows only by an address, which must not be stored."""

import hashlib
import re

EMAIL = re.compile(r"[^@\s]+@[^@\s.]+\.[^@\s]+")


class Pseudonyms:
    """Hashes that are keyed with a secret of the site, so that nobody can try addresses out."""

    def __init__(self, secret: bytes) -> None:
        self._key = hashlib.sha256(b"visitors of a log:" + secret).digest()

    def of_visitor(self, address: str, agent: str | None) -> str:
        return f"log-{self._hash(f'{address} {agent}')}"

    def of_user(self, user: object) -> object:
        """An id as it is, unless it is an e-mail address."""
        if isinstance(user, str) and "@" in user:
            return f"mail-{self._hash(user.strip().casefold())}"
        return user

    def _hash(self, text: str) -> str:
        return hashlib.blake2b(text.encode(), key=self._key, digest_size=12).hexdigest()
