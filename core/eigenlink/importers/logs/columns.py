"""Logs that name their fields, in JSON, W3C, CSV or Parquet. One list of names serves them all."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.parse import unquote_plus

from eigenlink.domain.times import parse_time
from eigenlink.errors import InvalidError
from eigenlink.importers.cells import Cells, Values
from eigenlink.importers.columns import find_layout
from eigenlink.importers.dates import with_day
from eigenlink.importers.formats.format import Format, Rows, Setting
from eigenlink.importers.logs.request import LoggedRequest, address_in, method_and_target
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport
from eigenlink.importers.runs import NOTHING, Run, plain

# As nginx, Apache, Caddy, Traefik, Envoy, IIS, Cloudflare, CloudFront, Fastly, Akamai, Google
# Cloud, Azure and the Elastic Common Schema call them.
_FIELDS = {
    "client": "client clientip requestclientip clienthost cip cliip clientaddr clientaddress "
    "httprequestremoteip propertiesclientip requestremoteip remoteaddr remoteip remoteaddress "
    "remotehost requestremoteaddr downstreamremoteaddress sourceip srcip ip ipaddress",
    "forwarded": "cfconnectingip httpcfconnectingip requestheaderscfconnectingip xforwardedfor "
    "httpxforwardedfor requestxforwardedfor requestheadersxforwardedfor csxforwardedfor "
    "forwardedfor xff xrealip httpxrealip",
    "time": "timeiso8601 edgestarttimestamp startutc starttime timestamp ts time datetime "
    "timelocal reqtimesec timestampms msec",
    "date": "date",
    "method": "method requestmethod httpmethod clientrequestmethod csmethod reqmethod verb "
    "requestverb httprequestrequestmethod httprequestmethod propertieshttpmethod",
    "target": "requesturi clientrequesturi httprequestrequesturl propertiesrequesturi requesturl "
    "urloriginal url requrl uri csuri csuristem requestpath clientrequestpath reqpath urlpath path "
    "target",
    "query": "csuriquery querystring query args querystr urlquery",
    "request": "request requestline httprequest",
    "status": "edgeresponsestatus downstreamstatus status statuscode scstatus responsestatus "
    "responsecode httpstatus httprequeststatus httpresponsestatuscode propertieshttpstatuscode "
    "elbstatuscode resstatuscode responsestatuscode response",
    "agent": "agent useragent httpuseragent requestuseragent requestheadersuseragent csuseragent "
    "clientrequestuseragent httprequestuseragent propertiesuseragent useragentoriginal "
    "reqheadersuseragent ua",
    "host": "xhostheader clientrequesthost requesthost httphost host cshost vhost authority "
    "reqhost urldomain",
    "referrer": "referrer referer httpreferer httpreferrer requestreferer requestheadersreferer "
    "csreferer clientrequestreferer httprequestreferer httprequestreferrer",
    "content_type": "senthttpcontenttype respheaderscontenttype edgeresponsecontenttype "
    "sccontenttype downstreamcontenttype responsecontenttype rspcontenttype",
}
_PROXIES = [
    ip_network(network)
    for network in (
        "10.0.0.0/8",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "127.0.0.0/8",
        "fc00::/7",
        "::1",
    )
]


def _as_text(rows: Rows, setting: Setting) -> Rows:
    for line, row in rows:
        time = row.pop("time", None)
        time = time.strip("[]") if isinstance(time, str) else time
        # Caddy gives each header as a list.
        cells = {f: cell[0] if isinstance(cell, list) else cell for f, cell in row.items()}
        texts = {field: "" if cell in (None, "-") else str(cell) for field, cell in cells.items()}
        yield line, texts | {"time": with_day(texts.pop("date", None) or None, time)}


def _any_of(*fields: str) -> str:
    return "|".join(name for field in fields for name in _FIELDS[field].split())


ACCESS_LOG = Format(
    "access log",
    " ".join(
        _any_of(*fields)
        for fields in (
            ["client", "forwarded"],
            ["target", "request"],
            ["status", "method"],
            ["method", "request", "agent"],
        )
    ),
    _FIELDS,
    _as_text,
)


def names_users(run: Run, options: ReadOptions) -> bool:
    """Whether most of these requests name a user, and so are an application's own events."""
    try:
        name = find_layout(run.names, options).names.get("user")
    except FileError:
        return False
    if name is None or plain(name) in _any_of("client", "forwarded").split("|"):
        return False
    return 2 * sum(user not in (*NOTHING, "-") for user in run.column(name)) > len(run.lines)


def read_requests(
    tables: Iterable[Cells], options: ReadOptions, report: FileReport
) -> Iterator[LoggedRequest]:
    values = Values(options, report)
    for table in map(values.read, tables):
        if "status" not in table.columns:
            report.note("this log has no status, so errors can't be told from views")
        for line, *cells in zip(table.lines, *table.columns.values(), strict=True):
            row = dict(zip(table.columns, cells, strict=True))
            try:
                if row["time"] is None:
                    raise InvalidError("no time: name its field with --column time=NAME")
                time = parse_time(row["time"]) / 1000
            except InvalidError as error:
                report.skip(line, str(error))
                continue
            method, target = method_and_target(row.get("request") or "")
            if not target.startswith(("/", "http")):
                method, target = (
                    (row.get("method") or "GET").strip().upper(),
                    row.get("target") or "",
                )
            if row.get("query") and "?" not in target:
                target += f"?{row['query'].lstrip('?')}"
            host = row.get("host") or ""
            yield LoggedRequest(
                line,
                _visitor(row.get("client") or "", row.get("forwarded") or "", options.client_field),
                time,
                method,
                target,
                (row.get("status", "200") or "").removesuffix(".0"),
                _unescaped(row["agent"] or "") if "agent" in row else None,
                None if host.endswith(".cloudfront.net") else host,  # a CDN's name for any site
                row.get("referrer"),
                row.get("content_type"),
            )


@lru_cache(maxsize=1 << 14)
def _visitor(client: str, forwarded: str, client_field: int) -> str:
    """Anyone can send a forwarded address, so it counts only from a proxy, or when asked for."""
    peer = address_in(client) or "-"
    try:
        is_proxy = any(ip_address(peer) in network for network in _PROXIES)
    except ValueError:
        is_proxy = peer == "-"
    return (address_in(forwarded) or peer) if is_proxy or client_field != 1 else peer


@lru_cache(maxsize=1 << 14)
def _unescaped(agent: str) -> str:
    """A log whose fields can hold no space writes + or %20."""
    return agent if " " in agent else unquote_plus(agent)
