"""News feeds: RSS, Atom and JSON Feed."""

import calendar
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from eigenlink.domain.times import as_seconds, parse_time
from eigenlink.errors import InvalidError
from eigenlink.importers.formats.merchant_xml import is_merchant_feed
from eigenlink.importers.html.nodes import resolve
from eigenlink.importers.html.page import MOST_TAGS, TEXT_CHARACTERS, TITLE_CHARACTERS, Row
from eigenlink.importers.html.text import plain_text
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.sitemap import PlacedRow
from eigenlink.importers.source import TextFile

LARGEST_FEED = 32 << 20  # characters; a feed is parsed whole

_ROOT = re.compile(r'<(rss|(\w+:)?feed|rdf:RDF)\b|"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')


class _JsonEntry(msgspec.Struct):
    id: str | int | None = None
    url: str | None = None
    title: str | None = None
    summary: str | None = None
    content_text: str | None = None
    content_html: str | None = None
    image: str | None = None
    tags: list[str] | None = None
    date_published: str | None = None
    date_modified: str | None = None


class _JsonFeed(msgspec.Struct):
    items: list[_JsonEntry]
    language: str | None = None


def is_feed(source: TextFile) -> bool:
    """Whether it is a feed of news, and not of products."""
    is_any_feed = source.first_line.startswith(("<", "{")) and _ROOT.search(source.head[:5000])
    return bool(is_any_feed) and not is_merchant_feed(source.head)


def read_feed(source: TextFile, base: str | None, report: FileReport) -> Iterator[PlacedRow]:
    report.format = "feed"
    for number, row in enumerate(feed_rows(source, base or "file:///"), 1):
        if row["item"]:
            yield f"entry {number}", row
        else:
            report.skip(f"entry {number}", "it has no link; for relative ones, pass --base-url")


def feed_rows(source: TextFile, base: str) -> list[Row]:
    """Each entry as an item, with the time of its last change as `modified`."""
    text = io.StringIO()
    for _, piece in source.pieces():
        if text.write(piece) and text.tell() > LARGEST_FEED:
            raise FileError(f"the feed is larger than {LARGEST_FEED >> 20} MB")
    entries = _json_entries if source.first_line.startswith("{") else _xml_entries
    return [_tidied(row, base) for row in entries(text.getvalue().lstrip())]


def _xml_entries(text: str) -> Iterator[Row]:
    import feedparser

    # Given text and not a stream, feedparser might take it for a file's name or a URL to open.
    feed = feedparser.parse(
        io.BytesIO(text.encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if feed.bozo and not feed.entries:
        raise FileError(f"the feed is not well-formed XML: {feed.bozo_exception}")
    for entry in map(dict, feed.entries):
        body = (entry.get("content") or [{}])[0].get("value") or entry.get("summary", "")
        media = *entry.get("media_thumbnail", ()), *entry.get("media_content", ())
        files = (link for link in entry.get("links", ()) if "image/" in link.get("type", ""))
        is_html = "html" in entry.get("title_detail", {}).get("type", "")
        published, updated = (
            calendar.timegm(time) if (time := entry.get(f"{name}_parsed")) else None
            for name in ("published", "updated")
        )
        yield {
            "item": entry.get("feedburner_origlink") or entry.get("link"),
            "title": plain_text(entry["title"]) if is_html else entry.get("title"),
            "text": plain_text(body),
            "image": next((each.get("url") or each.get("href") for each in (*media, *files)), None),
            "tags": [tag.get("term") or "" for tag in entry.get("tags", ())],
            "published": published or updated,
            "modified": updated,
        }


def _json_entries(text: str) -> Iterator[Row]:
    try:
        feed = msgspec.json.decode(text, type=_JsonFeed)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(f"the JSON feed can't be read: {error}") from error
    for entry in feed.items:
        yield {
            "item": entry.url or (entry.id if "://" in str(entry.id) else None),
            "title": entry.title,
            "text": entry.content_text or plain_text(entry.content_html or "") or entry.summary,
            "image": entry.image,
            "tags": entry.tags or [],
            "published": entry.date_published or entry.date_modified,
            "modified": entry.date_modified,
        }


def _tidied(row: Row, base: str) -> Row:
    """An entry is worth listing without a field that the API would refuse."""
    return {
        "item": (url := resolve(base, row["item"] or "")),
        "title": (row["title"] or "")[:TITLE_CHARACTERS],
        "text": (row["text"] or "")[:TEXT_CHARACTERS],
        "image": resolve(url or base, row["image"] or ""),
        "tags": [tag for tag in map(str.strip, row["tags"]) if 0 < len(tag) <= 200][:MOST_TAGS],
        "published": _seconds(row["published"]),
        "modified": _seconds(row["modified"]),
    }


def _seconds(time: Any) -> float | None:
    with suppress(InvalidError):
        return as_seconds(parse_time(time)) if time else None
    return None
