"""The same requests, as each server, load balancer and CDN writes them."""

import json
from urllib.parse import quote

import pytest

from eigenlink.importers import FileError
from tests.importers.test_websites import FIREFOX, GOOGLE, NOON, SITE, hit

ISO, CLF = "2026-01-13T12:00:00Z", "13/Jan/2026:12:00:00 +0000"
REQUESTS = [
    ("192.0.2.1", "/a?id=1", 200, FIREFOX),
    ("192.0.2.1", "/site.css", 200, FIREFOX),
    ("192.0.2.2", "/b", 200, GOOGLE),
    ("192.0.2.2", "/gone", 404, FIREFOX),
]


def as_json(**shape):
    return json.dumps(shape)


COMBINED = f'<ip> - - [{CLF}] "GET <uri> HTTP/1.1" <status> 5 "-" "<agent>"'
LOGS = {
    "jetty": COMBINED.replace("- - ", "-  -  "),
    "ovh": COMBINED.replace("- -", "www.example.org -"),
    "unquoted": COMBINED.replace('"-" "<agent>"', "<agent>"),
    "traefik": COMBINED + ' 7 "web@docker" "http://10.0.0.5:80" 3ms',
    "fastly": f"<134>{ISO} cache-fra1 logs[311]: " + COMBINED.replace("- -", '"-" "-"'),
    "journald": "Jan 13 12:00:00 web nginx[7]: " + COMBINED,
    "compose": "web-1  | " + COMBINED,
    "alb": f"h2 {ISO} app/shop/50dc <ip>:2817 10.0.0.1:80 0.000 0.001 0.000 <status> <status> 34 "
    '366 "GET https://example.org:443<uri> HTTP/2.0" "<agent>" ECDHE TLSv1.2 arn:x "Root=1"',
    "elb": f"{ISO} shop <ip>:2817 10.0.0.1:80 0.1 0.1 0.1 <status> <status> 0 29 "
    '"GET http://www.example.org:80<uri> HTTP/1.1" "<agent>" - -',
    "s3": f'79a5 site [{CLF}] <ip> - 3E57 WEBSITE.GET.OBJECT a "GET <uri> HTTP/1.1" <status> - 5 5 '
    '7 6 "-" "<agent>" -',
    "haproxy": "Jan 13 12:00:00 lb haproxy[14]: <ip>:3331 [13/Jan/2026:12:00:00.000] in~ web/one "
    "10/0/30/69/109 <status> 2750 - - ---- 1/1/1/1/0 0/0 {example.org|<agent>} "
    '"GET <uri> HTTP/1.1"',
    "envoy": f'[{ISO}] "GET <uri> HTTP/2" <status> - 0 5 22 21 "<ip>" "<agent>" "cc21" '
    '"example.org" "10.0.2.1:80"',
    "iis": "#Software: IIS\n#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip "
    "cs(User-Agent) sc-status\n2026-01-13 12:00:00 GET <path> <query> <ip> <plus> <status>",
    "cloudfront": "#Version: 1.0\n#Fields: date time c-ip cs-method cs(Host) cs-uri-stem sc-status "
    "cs(User-Agent) cs-uri-query\n2026-01-13\t12:00:00\t<ip>\tGET\td1.cloudfront.net\t<path>\t"
    "<status>\t<escaped>\t<query>",
    "caddy": as_json(
        ts=NOON,
        user_id="",
        status="<status>",
        request={
            "client_ip": "<ip>",
            "method": "GET",
            "host": "example.org",
            "uri": "<uri>",
            "headers": {"User-Agent": ["<agent>"]},
        },
    ),
    "nginx behind a proxy": as_json(
        time_local=CLF,
        remote_addr="10.0.0.1",
        http_x_forwarded_for="<ip>:50000, 10.0.0.2",
        request="GET <uri> HTTP/1.1",
        status="<status>",
        http_user_agent="<agent>",
    ),
    "cloudflare": as_json(
        ClientIP="<ip>",
        ClientRequestHost="example.org",
        ClientRequestMethod="GET",
        ClientRequestURI="<uri>",
        ClientRequestUserAgent="<agent>",
        EdgeResponseStatus="<status>",
        EdgeStartTimestamp=NOON * 10**9,
    ),
    "traefik json": as_json(
        ClientAddr="<ip>:4711",
        RequestMethod="GET",
        RequestPath="<uri>",
        DownstreamStatus="<status>",
        StartUTC="2026-01-13T12:00:00.000000000Z",
        **{"request_User-Agent": "<agent>"},
    ),
    "fastly json": f"<134>{ISO} cache-fra1 logs[311]: "
    + as_json(
        timestamp="2026-01-13T12:00:00+0000",
        client_ip="<ip>",
        url="<uri>",
        request_method="GET",
        request_user_agent="<agent>",
        response_status="<status>",
    ),
    "google cloud": as_json(
        timestamp=ISO,
        httpRequest={
            "requestMethod": "GET",
            "requestUrl": f"{SITE}<uri>",
            "status": "<status>",
            "userAgent": "<agent>",
            "remoteIp": "<ip>",
        },
    ),
    "spreadsheet": "Date;Time;IP;User;Path;Status;User agent\n13.01.2026;12:00:00;<ip>;-;<uri>;"
    '<status>;"<agent>"',
}


def written(template):
    *header, line = template.split("\n")
    lines = []
    for ip, uri, status, agent in REQUESTS:
        path, _, query = uri.partition("?")
        parts = {"ip": ip, "uri": uri, "path": path, "query": query or "-", "status": status}
        parts |= {"agent": agent, "plus": agent.replace(" ", "+"), "escaped": quote(agent)}
        lines.append(line)
        for name, value in parts.items():
            lines[-1] = lines[-1].replace(f"<{name}>", str(value))
    return "\n".join([*header, *lines, ""])


@pytest.mark.parametrize("server", LOGS)
@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_every_log_gives_the_same_visit(server, end, encoding, write, read):
    (visitor, *_), *_ = read(write(hit("/a")), base_url=SITE).events
    reading = read(write(written(LOGS[server]).replace("\n", end).encode(encoding)), base_url=SITE)
    assert reading.events == [(visitor, f"{SITE}/a?id=1", "visit", 0, NOON)]
    assert sorted(reading.skipped) == ["a bot", "an asset, not a page", "not a successful view"]
    assert reading.checker.gone_pages() == [f"{SITE}/gone"]
    assert reading.notes == ""


def test_naming_the_address_as_the_user_stores_no_address(write, read):
    path = write(written(LOGS["cloudflare"]))
    reading = read(path, base_url=SITE, columns={"user": "ClientIP", "item": "ClientRequestURI"})
    assert reading.events == read(path, base_url=SITE).events


def test_requests_that_name_their_users_are_events(write, read):
    path = write(f"user_id,ip,method,path,status,time\nann,192.0.2.1,GET,/a,200,{NOON}\n")
    assert read(path).events == [("ann", "/a", "visit", 0, NOON)]


def test_a_forwarded_address_counts_only_from_a_proxy_or_when_asked_for(write, read):
    rows = "".join(f"198.51.100.1,192.0.2.{n},GET,/a,200,{NOON}\n" for n in (1, 2))
    path = write(f"ip,x_forwarded_for,method,path,status,time\n{rows}")
    for options, visitors in ({}, 1), ({"client_field": -1}, 2):
        assert len({e[0] for e in read(path, base_url=SITE, **options).events}) == visitors


def test_a_port_is_no_part_of_a_visitor(write, read):
    ends = "192.0.2.9:1", "192.0.2.9:2", "192.0.2.9", "[2001:db8::1]:1", "2001:db8::1"
    path = write("".join(hit("/a", rest=f' "{end}"') for end in ends))
    users = [event[0] for event in read(path, base_url=SITE, client_field=-1).events]
    assert users[0] == users[1] == users[2] != users[3] == users[4]


def test_a_cut_line_is_one_bad_line(write, read):
    reading = read(write(hit("/a") + hit("/b", agent=GOOGLE)[:-30]), base_url=SITE)
    assert (len(reading.events), list(reading.skipped.values()), reading.notes) == (1, [[2]], "")


def test_a_log_of_another_host_says_so(write, read):
    reading = read(write(written(LOGS["ovh"])), base_url="https://other.example")
    assert reading.events == []
    assert "'example.org': is --base-url right?" in reading.notes


def test_an_unknown_layout_is_named_and_can_be_described(write, read):
    path = write(f'{ISO} 192.0.2.1 GET /a 200 "{FIREFOX}"\n')
    with pytest.raises(FileError, match=r"access log.*--header time,client,method,path,status,ag"):
        read(path, base_url=SITE)
    header = ("time", "client", "method", "path", "status", "agent")
    assert read(path, base_url=SITE, header=header).events[0][1] == f"{SITE}/a"


@pytest.mark.parametrize(
    "target",
    [
        *("/a.jar", "/a.swf", "/a.conf", "/app.js", "/api/users", "/post/feed/", "/?feed=rss2"),
        *("/?wc-ajax=x", "/post?_rsc=1", "/w/load.php?only=styles", "/post?replytocom=5"),
    ],
)
def test_assets(target, write, read):
    assert read(write(hit(target)), base_url=SITE).skipped == {"an asset, not a page": [1]}


def test_a_page_that_looks_like_an_asset_is_told_by_the_log_or_the_catalogue(write, read):
    def referred(target, referrer):
        return hit(target).replace('"-"', f'"{SITE}{referrer}"')

    pages = ["/tags/node.js", "/api/getting-started", "/learn/vue.js"]
    lines = [*map(hit, pages), hit("/main.js"), referred("/chunk.js", "/main.js")]
    log = write("".join([*lines, referred("/site.css", "/api/getting-started")]), "access.log")
    reading = read(log, write("url,title\n/learn/vue.js/,Vue"), base_url=SITE)
    assert [event[1] for event in reading.events] == [SITE + page for page in pages]


def test_a_logged_content_type_settles_what_is_a_page(write, read):
    rows = "".join(
        f"{NOON},192.0.2.1,GET,200,{row}\n" for row in ("/api/a,text/html", "/thumb,image/png")
    )
    path = write(f"time,ip,method,status,path,sent_http_content_type\n{rows}")
    assert [event[1] for event in read(path, base_url=SITE).events] == [f"{SITE}/api/a"]
