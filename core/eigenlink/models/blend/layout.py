"""The signals by name, and where each is in the arrays that the network reads."""

from itertools import accumulate, pairwise

from eigenlink.models.blend.space import Filter, Trait
from eigenlink.models.live import HALF_LIVES

# A view weighs each of the user's items by this number, to the power of how far back it is.
ALL, FADING, LAST = 1.0, 0.7, 0.0

# Sums over the user's items in the feature space: the view, the trait that scales those items,
# the trait that scales the candidates, and the filter on the features.
LATENT = {
    "latent": (ALL, Trait.INPUT, Trait.OUTPUT, Filter.FLAT),
    "latent smooth": (ALL, Trait.INPUT, Trait.OUTPUT, Filter.SMOOTH),
    "latent broad": (ALL, Trait.INPUT, Trait.OUTPUT, Filter.BROAD),
    "cosine": (ALL, Trait.UNIT, Trait.UNIT, Filter.SMOOTH),
    "regression": (ALL, Trait.INPUT, Trait.REGRESSED, Filter.RIDGE),
    "latent fading": (FADING, Trait.INPUT, Trait.OUTPUT, Filter.FLAT),
    "latent smooth fading": (FADING, Trait.INPUT, Trait.OUTPUT, Filter.SMOOTH),
    "cosine last": (LAST, Trait.UNIT, Trait.UNIT, Filter.SMOOTH),
}
# Sums over the user's items' neighbours: the view, and the trait that scales those items.
DIRECT = {
    "near": (ALL, Trait.KNOWN),
    "near common": (ALL, Trait.COMMONNESS),
    "near rare": (ALL, Trait.RARITY),
    "near fading": (FADING, Trait.KNOWN),
    "near last": (LAST, Trait.KNOWN),
}
INDIRECT = {"indirect": (ALL, Trait.KNOWN), "indirect fading": (FADING, Trait.KNOWN)}
# Each is scaled to the best candidate's, and enters as it is and as a logarithm.
AFFINITIES = (*LATENT, *DIRECT, *INDIRECT, "near many", "near best")

# Live counts, which enter as logarithms. The "new" ones count only items that the fit did not know.
LINKS = tuple(
    f"{kind} {item}"
    for item in ("last", "second", "older")
    for kind in ("next to", "later than", "previous to", "earlier than")
)
COUNTS = (*LINKS, *(f"heat {life:.0f}" for life in HALF_LIVES), "new linked", "new heat")

LOGARITHMS = tuple(f"log {name}" for name in (*AFFINITIES, *COUNTS))
FACTS = ("age", "idle", "degree")
OPINIONS = ("liked", "disliked")
SIGNALS = (*AFFINITIES, *LOGARITHMS, *FACTS, *OPINIONS)

# What is known of the user, whatever the candidate.
CONTEXT = ("one", "length", "mainstream", "near", "latent", "cosine", "followers", "gap", "pace")

# Signals and context with one of these words are noise where the order of events means nothing.
ORDER_WORDS = (
    *("fading", "last", "second", "older", "log heat"),
    *("age", "idle", "followers", "gap", "pace"),
)


def _spans(*groups: tuple[str, ...]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(map(len, groups), initial=0))]


AFFINITY_ROWS, LOGARITHM_ROWS, FACT_ROWS, OPINION_ROWS = _spans(
    AFFINITIES, LOGARITHMS, FACTS, OPINIONS
)
LATENT_ROWS, DIRECT_ROWS, INDIRECT_ROWS = _spans((*LATENT,), (*DIRECT,), (*INDIRECT,))
