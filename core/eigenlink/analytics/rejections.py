"""Why events were rejected, kept without the values that they held."""

import re
from collections import Counter
from collections.abc import Iterable

MAX_CAUSE = 240
DEAD_PUBLIC_KEY = "called with a public key that was replaced, is mistyped or is missing"
DEAD_SECRET_KEY = "a back end sent events with a secret key that was replaced or is mistyped"

_ORIGIN = re.compile(r"the origin '(https?://[\w.:\[\]-]+)' is not in this site's allowed_origins")
# A sender who mixes up two fields puts a user's id anywhere, and a URL may hold a token.
_VALUES = re.compile(
    r"""(?<!\w)['"].*(?:['"](?!\w)|\.\.\.)"""
    r"|(?:(?<=^time )|(?<=^published )|(?<=^rating )|(?<=^seconds ))[-+.e\d]{4,}"
    r"|(?<=unknown field `)(?![A-Za-z_]{1,24}`).*",
    re.DOTALL,
)
_ROW_NUMBER = re.compile(r"(?<=\$)\[\d+\]")


def tally_causes(causes: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for cause, count in Counter(causes).items():
        kept = (
            cause if refused_origin(cause) else _ROW_NUMBER.sub("", _VALUES.sub("…", cause[:999]))
        )
        counts[kept[:MAX_CAUSE].encode(errors="replace").decode()] += count
    return counts


def refused_origin(cause: str) -> str | None:
    """The origin of the page that was turned away, if that is the cause."""
    match = _ORIGIN.fullmatch(cause)
    return match[1] if match else None
