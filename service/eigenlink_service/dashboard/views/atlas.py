"""The map of the items in feature space."""

from collections import Counter
from statistics import median
from typing import NamedTuple

import numpy as np
from flask import request
from werkzeug import Response

from eigenlink.domain.ids import item_id
from eigenlink.domain.queries import SimilarQuery
from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.events import Ints
from eigenlink.models.linalg import top
from eigenlink.models.tsne import tsne, ward_clusters
from eigenlink.operations.read_items import read_item
from eigenlink.operations.recommend import answer_query
from eigenlink.recommend.shortlists import Shortlists
from eigenlink.replica import SiteReplica
from eigenlink_service.dashboard import wording
from eigenlink_service.dashboard.pages import Visit

DOTS = 300
DOTS_AROUND = 100
SEARCHED = 10_000  # the most visited items, among which a close-up is found
GROUPS = 8
WIDTH, HEIGHT, MARGIN = 900, 680, 44
LABEL_LETTERS, LETTER_WIDTH = 30, 10

_layouts = Shortlists()


class Dot(NamedTuple):
    item: str
    name: str
    tags: tuple[str, ...]
    x: int
    y: int
    group: int
    radius: float


class Group(NamedTuple):
    name: str
    members: list[Dot]  # the most visited first

    @property
    def first(self) -> Dot:
        return self.members[0]


def atlas(visit: Visit) -> Response:
    site, chosen, links = visit.site, None, []
    if "item" in request.args:
        chosen = read_item(site, item_id(request.args["item"]))
        similar = answer_query(site, SimilarQuery(item=chosen.item, n=8))
        links = [] if similar.source == "popular" else [link.item for link in similar.items]
    around = request.args.get("around")
    dots = _dots(site, around)
    if chosen and chosen.item not in dots and (close_up := _dots(site, chosen.item)):
        dots, around = close_up, chosen.item
    groups = _groups(list(dots.values()))
    named = [(group.name, group.members) for group in groups]
    if chosen:
        named = [(dots[item].name, [dots[item]]) for item in (chosen.item, *links) if item in dots]
    return visit.page(
        "map",
        dots=dots,
        groups=groups,
        labels=_labels(named),
        chosen=chosen,
        links=links,
        around=around,
        box=(WIDTH, HEIGHT),
    )


def _dots(site: SiteReplica, around: str | None) -> dict[str, Dot]:
    catalogue, model = site.catalogue, site.model
    centre = None if around is None else catalogue.number(around)
    if model is None or (centre is not None and not model.ranker.embeddings.knows(centre)):
        return {}
    embeddings = model.ranker.embeddings
    rows = _layouts.get((site.model_name, centre), lambda: _laid_out(site, embeddings, centre))
    visitors = site.counts.visitors[rows[:, 0]]
    radii = 4 + 8 * np.sqrt(visitors / visitors.max(initial=1))
    dots = {}
    for (number, x, y, group), radius in zip(rows.tolist(), radii.round(1).tolist(), strict=True):
        item, entry = catalogue.ids[number], catalogue.entry(number)
        if not entry.deleted:
            name = entry.shown_title or wording.address(item)
            dots[item] = Dot(item, name, entry.tags, x, y, group, radius)
    return dots


def _laid_out(site: SiteReplica, embeddings: ItemEmbeddings, centre: int | None) -> Ints:
    """Rows of item, x, y and group: the most visited items, or those nearest to one."""
    visitors = site.counts.visitors[: len(site.catalogue)]
    items = top(visitors.astype(float), DOTS if centre is None else SEARCHED)
    if centre is not None:
        items = np.append(centre, items[items != centre])
        vectors = embeddings.directions(items)
        items = items[np.union1d([0], top(vectors @ vectors[0], DOTS_AROUND))]
    items = items[embeddings.directions(items).any(axis=1)]
    vectors = embeddings.directions(items)
    points = MARGIN + tsne(vectors) * (WIDTH - 2 * MARGIN, HEIGHT - 2 * MARGIN)
    groups = ward_clusters(points, min(GROUPS, len(items) // 8 + 1))
    return np.column_stack((items, points.round().astype(np.intp), groups))


def _groups(dots: list[Dot]) -> list[Group]:
    """A group is named by the tags that set it apart, or else by its most visited item."""
    groups, everywhere = [], Counter(tag for dot in dots for tag in dot.tags)
    for group in sorted({dot.group for dot in dots}):
        members = [dot for dot in dots if dot.group == group]
        tags = Counter(tag for dot in members for tag in dot.tags)
        own = [
            tag for tag, n in tags.most_common() if n > max(everywhere[tag] / 2, len(members) / 5)
        ]
        groups.append(Group(", ".join(own[:3]) or f"Like {members[0].name}", members))
    return groups


def _labels(named: list[tuple[str, list[Dot]]]) -> list[tuple[str, float, float]]:
    """Each name above its dots, unless an earlier one is in the way."""
    labels: list[tuple[str, float, float]] = []
    for name, dots in named:
        text = wording.cut(name, LABEL_LETTERS)
        half = len(text) * LETTER_WIDTH / 2
        x = min(max(median(dot.x for dot in dots), half), WIDTH - half)
        y = sorted(dot.y for dot in dots)[len(dots) // 25] - 20
        if all(
            abs(y - its_y) > 20 or abs(x - its_x) > half + len(other) * LETTER_WIDTH / 2
            for other, its_x, its_y in labels
        ):
            labels.append((text, x, y))
    return labels
