"""What is kept of a source, so that a reading can stop at any point and go on later."""

import hashlib
from typing import Any, Literal

import msgspec

from eigenlink.domain.ids import page_key, sites_of
from eigenlink.domain.times import DAY, apart

MINUTE = 60_000
# A check asks the sitemaps, feeds and home page what is new. A full reading asks for every page.
CHECK_EVERY, READ_EVERY, HASTENED = 2 * MINUTE, DAY, 10 * MINUTE
REST = 20  # a site is left alone for this many times as long as the last reading took
KEY_LENGTH = 16

SourceKind = Literal["site", "sitemap", "feed", "products"]


def short_hash(text: str | bytes) -> str:
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return hashlib.blake2b(data, digest_size=KEY_LENGTH // 2).hexdigest()


def key_of(url: str) -> str:
    """What all spellings of a page share."""
    return short_hash(page_key(url, sites_of([url])))


class Target(msgspec.Struct, omit_defaults=True, gc=False):
    """A page that waits to be read."""

    url: str
    lastmod: str = ""  # as its sitemap has it
    updated: int = 0  # as its feed has it
    hint: dict[str, Any] = {}  # the fields that a feed or a sitemap gave for it
    is_named: bool = False  # by a sitemap or a feed, and not only by a link
    is_doubtful: bool = False  # it has dropped out of one, or has failed
    hops: int = 0  # how many links lead to it, where those that are likely endless count for more
    tries: int = 0


class Resource(msgspec.Struct, omit_defaults=True, gc=False):
    """What the last reading of a page, sitemap or feed found."""

    url: str = ""  # empty for a product of a feed
    etag: str = ""
    last_modified: str = ""
    digest: str = ""  # of what it gave
    fetched_at: int = 0
    cause: str = ""  # why it is skipped
    # Of a page
    items: list[str] = []
    lastmod: str = ""
    is_lastmod_idle: bool = False  # its lastmod has changed while the page has not
    hint: dict[str, Any] = {}
    # Of a sitemap or a feed
    is_listing: bool = False
    is_sitemap: bool = False
    named: str = ""  # the keys of its pages, joined
    sitemaps: list[str] = []

    @property
    def is_validated(self) -> bool:
        """Whether a request for it can be conditional."""
        return bool(self.etag or self.last_modified)

    @property
    def named_keys(self) -> set[str]:
        return {self.named[at : at + KEY_LENGTH] for at in range(0, len(self.named), KEY_LENGTH)}


class Skips(msgspec.Struct):
    count: int = 0
    examples: list[str] = []


class Reading(msgspec.Struct):
    """The reading that is under way. Its queue of pages is kept beside it."""

    ticket: int  # the latest request for a reading, when this one began
    is_full: bool
    millis: int = 0  # spent on it
    has_begun: bool = False
    listings: list[str] = []  # the sitemaps and feeds that wait
    seen_listings: list[str] = []
    home_links: list[str] | None = None  # they wait until the sitemaps have been read
    has_asked_for_known: bool = False
    pages: int = 0
    failures: int = 0
    changes: int = 0
    has_new_urls: bool = False
    has_sitemap: bool = False
    fault: str | None = None  # why it can't reach the end of the site


class SourceState(msgspec.Struct):
    url: str
    kind: SourceKind | None = None
    origin: str = ""  # where its address leads
    area: str = ""  # the folder that its pages are in
    robots: Resource = msgspec.field(default_factory=Resource)
    robots_text: str = ""
    feeds: list[str] = []
    site_names: list[str] = []
    home_digest: str = ""
    is_app: bool = False
    has_sitemap: bool = False
    retries: list[Target] = []
    # Totals
    resources: int = 0
    listed_pages: int = 0
    items: int = 0
    dated_links: int = 0
    skips: dict[str, Skips] = {}
    unusable: dict[str, Skips] = {}  # a product feed's rows
    # The schedule
    reading: Reading | None = None
    ticket: int = -1  # the latest request that it has answered
    ended_at: int = 0
    read_at: int = 0  # when a reading last came to its end
    fully_read_at: int = 0
    millis: int = 0
    full_millis: int = 0
    catalogue_size: int = 0  # at the last full reading
    resume_at: int = 0  # a reading pauses between turns for as long as the site wants
    not_before: int = 0  # as the site has asked
    is_stalled: bool = False  # the site did not answer, so the reading waits for the next check
    error: str | None = None

    def is_busy(self, asked: int) -> bool:
        """Whether a reading that the owner waits for is due or under way."""
        is_under_way = self.reading is not None and self.reading.is_full and not self.is_stalled
        return self.ticket < asked or is_under_way

    def is_due(self, asked: int, moment: int) -> bool:
        if 0 < self.resume_at - moment <= CHECK_EVERY:
            return False
        if self.ticket < asked or (self.reading and not self.is_stalled):
            return True
        is_rested = apart(moment, self.ended_at) >= max(CHECK_EVERY, REST * self.millis)
        return is_rested and not self.is_asked_to_wait(moment)

    def is_asked_to_wait(self, moment: int) -> bool:
        return 0 < self.not_before - moment <= DAY

    def needs_full_reading(self, asked: int, moment: int, catalogue_size: int) -> bool:
        """Without a sitemap, a visit to an unknown page is the only sign that there may be one."""
        waited = apart(moment, self.fully_read_at)
        is_hastened = (
            self.kind == "site" and not self.has_sitemap and catalogue_size > self.catalogue_size
        )
        return (
            self.ticket < asked
            or waited >= READ_EVERY
            or (is_hastened and waited >= max(HASTENED, 5 * REST * self.full_millis))
        )
