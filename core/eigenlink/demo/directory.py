"""The directory's topics and links. Their titles are put together from subjects and phrases."""

import random
import re
from itertools import cycle, islice
from typing import NamedTuple

from eigenlink.replica import SiteReplica

ROOT = "/demo"
LINKS_PER_SUBJECT = 2

# Neighbours in this order, which is a ring, share some of their visitors.
_SUBJECTS = {
    "Astronomy": "meteor showers, lunar craters, double stars, small telescopes, solar eclipses, "
    "star charts, comets, dark skies, the rings of Saturn, nebulae",
    "Birds": "birdsong, owls, migration routes, nest boxes, wading birds, feathers, swifts, "
    "seabird colonies, woodpeckers, the dawn chorus",
    "Gardening": "compost, fruit trees, seed saving, raised beds, climbing roses, garden ponds, "
    "winter pruning, herbs, wildflower meadows, tomatoes",
    "Baking": "sourdough, rye bread, croissants, pizza dough, shortcrust pastry, bagels, "
    "flatbreads, sponge cake, wood ovens, wild yeast",
    "Woodwork": "dovetail joints, hand planes, chisels, workbenches, oil finishes, spoon carving, "
    "veneers, steam bending, turned bowls, green oak",
    "Cycling": "wheel building, gravel routes, gear ratios, steel frames, bike touring, "
    "disc brakes, mountain passes, cargo bikes, night riding, tubeless tyres",
    "Jazz": "bebop, walking bass lines, modal jazz, big bands, chord voicings, stride piano, "
    "swing rhythm, the twelve-bar blues, scat singing, piano trios",
    "Chess": "rook endgames, the Sicilian Defence, pawn structures, gambits, mating patterns, "
    "blitz chess, knight outposts, chess problems, zugzwang, opening traps",
}
_PHRASES = (
    *("a beginner’s guide to {}", "{}, explained", "ten questions about {}", "notes on {}"),
    *("a short history of {}", "{} in pictures", "getting to know {}", "in praise of {}"),
    *("five myths about {}", "a closer look at {}", "{}: where to start", "{}: a reading list"),
)


class DemoLink(NamedTuple):
    # A path and not a URL, so that the demo works under any host name and port.
    item: str
    title: str
    topic: str
    subject: str
    appeal: float  # how often it is opened, beside others of its topic


class Topic(NamedTuple):
    name: str
    path: str
    links: list[DemoLink]  # the most appealing first


def _topic(number: int, name: str, subjects: list[str]) -> Topic:
    rng, path = random.Random(name), f"{ROOT}/{name.lower()}"
    # Both go round in turn, so that no title comes twice and links side by side differ.
    each = rng.sample(subjects, len(subjects)) * LINKS_PER_SUBJECT
    phrases = islice(cycle(_PHRASES), 5 * number, None)
    titled = [(next(phrases).format(subject), subject) for subject in each]
    links = [
        DemoLink(f"{path}/{_slug(title)}", title[0].upper() + title[1:], name, subject, rank**-0.5)
        for rank, (title, subject) in enumerate(titled, 1)
    ]
    return Topic(name, path, links)


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower().replace("’", ""))


TOPICS = [
    _topic(number, name, subjects.split(", "))
    for number, (name, subjects) in enumerate(_SUBJECTS.items())
]
LINKS = {link.item: link for topic in TOPICS for link in topic.links}


def is_demo(site: SiteReplica) -> bool:
    """Anyone with the public key can bring these items, but only the owner can list them."""
    numbers = site.catalogue.numbers(LINKS).tolist()
    return len(numbers) == len(LINKS) and any(site.catalogue.entry(n).listed for n in numbers)
