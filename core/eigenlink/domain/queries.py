"""What a caller may ask of a list or a prediction, and what comes back."""

import builtins
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from eigenlink.domain.attributes import Value
from eigenlink.domain.events import Rejection
from eigenlink.domain.filters.parser import MAX_CHARACTERS
from eigenlink.domain.items import Tag
from eigenlink.domain.keys import Token
from eigenlink.domain.settings import Days
from eigenlink.domain.times import MOST_DAYS

MAX_PAGE = 200
MAX_DEPTH = 500
MAX_ITEMS = 1000

Id = str | int
Kind = Literal["recommended", "similar", "together", "popular", "onboarding", "search"]
Layout = Literal["list", "cards", "row"]
Method = Annotated[
    Literal["blend", "svd", "neighbours"],
    Meta(description="The default, or one of the thesis's two recommenders."),
]
Count = Annotated[int, Meta(ge=1, le=MAX_PAGE, description="How many items.")]
Items = Annotated[list[Id], Meta(max_length=MAX_ITEMS)]
Tags = Annotated[list[Tag], Meta(max_length=50)]
Likers = Annotated[list[Id], Meta(max_length=200)]
Group = Annotated[list[Id], Meta(min_length=1, max_length=20)]
Filter = Annotated[str, Meta(max_length=MAX_CHARACTERS)]
PlacementName = Annotated[str, Meta(min_length=1, max_length=64)]
Cursor = Annotated[str, Meta(max_length=3000)]


def _doc(description: str) -> Meta:
    return Meta(description=description)


class ForVisitor(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    user: Id | None = None
    token: Token = None
    history: Annotated[
        Items | None, _doc("Items that follow the user's own, or stand alone; nothing is stored.")
    ] = None


class ListQuery(ForVisitor, kw_only=True):
    """The fields that every list takes."""

    kind: ClassVar[Kind]

    n: Count = 10
    item: Annotated[Id | None, _doc("The page being read now; it is left out.")] = None
    events: Annotated[msgspec.Raw, _doc("Events to record first.")] = msgspec.field(
        default_factory=msgspec.Raw
    )
    among: Annotated[Items | None, _doc("Rank just these items.")] = None
    exclude: Annotated[Items | None, _doc("Leave these items out.")] = None
    tag: Annotated[Tags | None, _doc("Items with all of these tags.")] = None
    any_tag: Annotated[Tags | None, _doc("Items with any of these tags.")] = None
    not_tag: Annotated[Tags | None, _doc("Items with none of these tags.")] = None
    liked_by: Annotated[Likers | None, _doc("Secret: items that one of these users liked.")] = None
    max_age: Annotated[Days | None, _doc("Items published or first seen within these days.")] = None
    filter: Annotated[
        Filter | None, _doc('An expression such as `price < 50 and brand == "Acme"`.')
    ] = None
    language: Annotated[
        Annotated[str, Meta(max_length=100)] | None,
        _doc("Keep to this language, and not to the current item's; or `any`."),
    ] = None
    placement: Annotated[
        PlacementName, _doc("A name for this spot on the site. A saved one brings its fields.")
    ] = "default"
    rotation: Annotated[
        float, Meta(ge=0, le=1, description="How fast links that were passed over give way.")
    ] = 0
    include_seen: Annotated[bool, _doc("Rank seen items too, by the chance of a return.")] = False
    only_seen: Annotated[
        Annotated[str, Meta(max_length=100)] | None,
        _doc("Only items on which the user has an event of this type, likeliest first."),
    ] = None
    diversity: Annotated[float, Meta(ge=0, le=1, description="Trade score for variety.")] = 0
    cursor: Annotated[Cursor | None, _doc("An earlier answer's `next`.")] = None
    explain: Annotated[bool, _doc("Add `because` to each item.")] = False
    details: Annotated[bool, _doc("Add each item's fields, but for its text and links.")] = False


class RecommendationsQuery(ListQuery, kw_only=True):
    kind = "recommended"

    users: Annotated[Group | None, _doc("Secret: one list for this group.")] = None
    method: Method = "blend"

    def __post_init__(self) -> None:
        if self.users and (self.user, self.history, self.only_seen) != (None, None, None):
            raise ValueError("a list for users takes no user, history or only_seen")


class SimilarQuery(ListQuery, kw_only=True):
    kind = "similar"

    item: Annotated[Id, _doc("The item that the others should be like.")]
    method: Method = "blend"


class TogetherQuery(ListQuery, kw_only=True):
    kind = "together"

    def __post_init__(self) -> None:
        if self.item is None and self.history is None:
            raise ValueError("together needs an item, or a cart as history")


class PopularQuery(ListQuery, kw_only=True):
    kind = "popular"

    by: Literal["visits", "rating", "published", "purchases"] = "visits"
    days: Annotated[
        Annotated[float, Meta(gt=0, le=MOST_DAYS)] | None,
        _doc("Most visitors, or buyers, in this many days."),
    ] = None

    def __post_init__(self) -> None:
        if self.days and self.by not in ("visits", "purchases"):
            raise ValueError(f"days counts visitors; with by={self.by}, use max_age")


class OnboardingQuery(ListQuery, kw_only=True):
    kind = "onboarding"


class SearchQuery(ListQuery, kw_only=True):
    kind = "search"

    q: Annotated[str, Meta(min_length=1, max_length=1000, description="The words to look for.")]


QUERIES: dict[Kind, type[ListQuery]] = {query.kind: query for query in ListQuery.__subclasses__()}


class PredictionsQuery(ForVisitor, kw_only=True):
    items: Annotated[
        Items | None, _doc("The items to predict. Without them, the best unrated ones.")
    ] = None
    item: Annotated[Items | None, _doc("The same as `items`, as a query spells it.")] = None
    n: Count = 10
    method: Method = "blend"


class Link(msgspec.Struct, omit_defaults=True, gc=False):
    item: str
    score: float
    because: list[str] | msgspec.UnsetType = msgspec.UNSET
    title: str | msgspec.UnsetType | None = msgspec.UNSET
    tags: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    image: str | msgspec.UnsetType | None = msgspec.UNSET
    published: float | msgspec.UnsetType | None = msgspec.UNSET
    url: str | msgspec.UnsetType | None = msgspec.UNSET
    attributes: dict[str, Value] | msgspec.UnsetType = msgspec.UNSET
    group: str | msgspec.UnsetType | None = msgspec.UNSET
    language: str | msgspec.UnsetType | None = msgspec.UNSET
    available: bool | msgspec.UnsetType = msgspec.UNSET


SourceName = Literal[
    "personal",
    "popular",
    "similar",
    "live",
    "text",
    "together",
    "rating",
    "published",
    "purchases",
    "like_orders",
    "onboarding",
    "search",
]
PredictionSource = Literal["personal", "popular", "unrated-item", "no-ratings"]


class Links(msgspec.Struct, omit_defaults=True):
    items: builtins.list[Link]
    source: SourceName
    model: str | None
    list: Annotated[str, _doc("Send it with an event that this list led to.")]
    next: Annotated[str | None, _doc("The `cursor` for the next page.")]
    note: Annotated[str | None, _doc("Why the list is short.")] = None
    rejected: Annotated[
        builtins.list[Rejection] | None, _doc("With `events`: those that were refused.")
    ] = None
    titles: Annotated[
        dict[str, str] | None, _doc("With `explain` and `details`: for `because`.")
    ] = None
    layout: Annotated[Layout | None, _doc("The saved placement's, for the script.")] = None
    heading: Annotated[str | None, _doc("The saved placement's, for the script.")] = None


class PredictedRating(msgspec.Struct, gc=False):
    item: str
    rating: float
    low: float
    high: float
    source: PredictionSource


class Predictions(msgspec.Struct):
    items: list[PredictedRating]
    model: str | None
