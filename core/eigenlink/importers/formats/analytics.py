"""The events that analytics tools export."""

from collections.abc import Mapping, Sequence
from functools import partial

from eigenlink.domain.ids import origin_of, site_of
from eigenlink.importers.columns import EVENT_NAMES, IDS, URLS
from eigenlink.importers.event_types import USUAL_TYPES
from eigenlink.importers.formats.format import Format, Rows, Setting, code_of, text_of
from eigenlink.importers.report import FileError
from eigenlink.importers.runs import Record, plain

# A row's `item` is a product, and its `page` is where the event took place.
_USUAL = EVENT_NAMES | {"item": f"{IDS} sku", "page": f"{URLS} page"}
_TOTALS = {
    "visitors": "Plausible or a tool like it",
    **dict.fromkeys(("nbvisits", "nbhits", "uniquepageviews"), "Matomo or a tool like it"),
    **dict.fromkeys(("activeusers", "totalusers", "viewsperuser"), "Google Analytics"),
}


def refuse_totals(names: Sequence[str]) -> None:
    present = set(map(plain, names))
    if present.isdisjoint([*EVENT_NAMES["user"].split(), "title"]):
        for name in sorted(present & _TOTALS.keys()):
            raise FileError(
                f"this is a report of totals from {_TOTALS[name]}, which doesn't say who saw what: "
                "import the tool's raw events, or your server's access log. For a list of items, "
                "pass --catalogue"
            )


def _events(types: Mapping[str, str], rows: Rows, setting: Setting) -> Rows:
    for line, row in rows:
        name, page = code_of(row, "type"), _page(row, setting.options.base_url)
        row["type"] = types.get(name, name)
        row["user"] = setting.pseudonyms.of_user(row.get("user"))
        if row.get("item") is not None:
            if page:
                row["title"] = None  # it is the page's, which may show many products
        elif USUAL_TYPES.get(plain(row["type"]), plain(row["type"])) == "purchase":
            setting.report.skip(line, "a purchase that names no product: export its items too")
            continue
        elif page or not name:
            row["item"] = page
        else:
            setting.report.skip(line, f"type {name!r} names no page or product here")
            continue
        yield line, {field: row[field] for field in row if field not in ("page", "host", "query")}


def _page(row: Record, base_url: str | None) -> str:
    page, host, query = (text_of(row, field) for field in ("page", "host", "query"))
    if host and page.startswith("/"):
        is_own = base_url and site_of(base_url) == host.lower().removeprefix("www.")
        page = (origin_of(base_url) if base_url and is_own else f"https://{host}") + page
    return f"{page}?{query.lstrip('?')}" if page and query else page


def _tool(
    name: str, marks: str, lists: str = "", types: Mapping[str, str] | None = None, **fields: str
) -> Format:
    """A tool's own columns come before the usual ones. `types` are its codes for events."""
    merged = _USUAL | {field: f"{own} {_USUAL.get(field, '')}" for field, own in fields.items()}
    return Format(name, marks, merged, partial(_events, types or {}), lists=lists)


FORMATS = (
    _tool(
        "Google Analytics events",
        "userpseudoid eventname",
        lists="items",
        types={"click": "outbound_click"},
        user="userid userpseudoid",
        type="eventname",
        time="eventtimestamp time timestamp eventdate",
        item="itemsitemid",
        page="eventparamspagelocationstringvalue",
        title="eventparamspagetitlestringvalue",
        order="ecommercetransactionid eventparamstransactionidstringvalue",
        value="itemsitemrevenue itemrevenue",
        unit_price="itemsprice price",
        quantity="itemsquantity quantity",
    ),
    _tool(
        "Umami events",
        "sessionid urlpath",
        types={"1": "visit"},
        user="distinctid",
        type="eventname",
        host="hostname",
        page="urlpath",
        query="urlquery",
    ),
    _tool(
        "Plausible events",
        "userid pathname name",
        type="name",
        host="hostname",
        page="pathname",
    ),
    _tool(
        "Matomo visits",
        "visitorid|idvisitor actiondetailsurl|urlactiondetails|servertime",
        lists="actiondetails itemdetails",
        types={"action": "visit", "ecommerceOrder": "purchase", "ecommerceAbandonedCart": "cart"},
        user="userid visitorid idvisitor",
        type="actiondetailstype typeactiondetails",
        time="actiondetailstimestamp timestampactiondetails servertime servertimestamp",
        item="actiondetailsitemdetailsitemsku",
        page="actiondetailsurl urlactiondetails",
        title="actiondetailspagetitle pagetitleactiondetails",
        order="actiondetailsorderid",
        unit_price="actiondetailsitemdetailsprice",
        quantity="actiondetailsitemdetailsquantity",
    ),
    _tool(
        "Segment events",
        "anonymousid|contextpageurl|propertiesproductssku|propertiesproductsproductid",
        lists="products",
        user="user userid anonymousid",
        type="event",
        time="timestamp time originaltimestamp sentat receivedat",
        item="propertiesproductssku propertiesproductsproductid propertiessku propertiesproductid "
        "sku",
        page="propertiesurl url contextpageurl propertiespath contextpagepath",
        title="propertiestitle",
        rating="propertiesrating",
        order="propertiesorderid",
        unit_price="propertiesproductsprice propertiesprice price",
        quantity="propertiesproductsquantity propertiesquantity quantity",
    ),
    _tool(
        "PostHog or Mixpanel events",
        "distinctid|propertiesdistinctid event propertiescurrenturl|currenturl",
        types={"$mp_web_page_view": "visit"},
        user="distinctid propertiesdistinctid",
        time="timestamp propertiestime",
        item="propertiessku propertiesproductid",
        page="propertiescurrenturl currenturl",
    ),
    _tool(
        "Snowplow events",
        "domainuserid event pageurl",
        user="userid domainuserid",
        time="derivedtstamp collectortstamp",
    ),
    _tool(
        "Amazon reviews",
        "reviewerid asin overall",
        item="asin",
        rating="overall",
        time="unixreviewtime",
    ),
)
ANY_TOOL = _tool(
    "events",
    f"email|useremail|customeremail|emailaddress {'|'.join(EVENT_NAMES['item'].split())}",
    user="email useremail customeremail emailaddress",
    item="product article movie isbn asin",
    type="eventname",
)
