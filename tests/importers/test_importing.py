"""Import and export on a real site."""

import csv
import json
import stat

import pytest

from eigenlink.domain.events import Event
from eigenlink.domain.items import ItemChange
from eigenlink.domain.records import millis_of, replay_order
from eigenlink.importers import FileError, ReadOptions
from eigenlink.importers.runs import CHUNK
from eigenlink.operations import ingest
from eigenlink.operations.edit_items import delete_item, put_items
from eigenlink.operations.export import export_site
from eigenlink.operations.import_files import Import
from eigenlink.operations.read_items import page_of_items
from eigenlink.operations.settings import change_settings
from tests.importers.test_websites import SITE, hit

T = 1767225600


@pytest.fixture
def site(new_site):
    return new_site().site


@pytest.fixture
def other_site(new_site):
    return new_site().site


def load(site, *paths, settings=None, advance=lambda size: None, **options):
    with Import(site, ReadOptions(**options), settings or {}) as run:
        run.check(paths, advance)
        return run.store(advance)


def held(site, user):
    """A user's events in order, as (item, type, value, milliseconds)."""
    site.sync()
    records = site.store.histories.read(user).records
    records = records[replay_order(records)]
    return [
        (site.catalogue.ids[r["item"]], site.config.types[r["type"]], float(r["value"]), millis)
        for r, millis in zip(records, millis_of(records).tolist(), strict=True)
    ]


def values(site, user):
    return [event[:3] for event in held(site, user)]


def test_an_import_run_twice_counts_nothing_twice(site, write):
    rows = [f"a,x,,,{T}", f"a,x,,,{T}", "a,x,,,", "a,y,,,", "a,y,,,", "a,y,,5,", "a,y,,9,"]
    path = write("\n".join(["user,item,rating,seconds,time", *rows, "a,z,4", "a,z,5", "a,z,4"]))
    first, second = load(site, path), load(site, path)
    assert (first.new_events, first.repeated_events) == (5, 5)
    assert (second.new_events, second.repeated_events, second.replaced_ratings) == (0, 10, 0)
    assert values(site, "a") == [
        ("x", "visit", 0),
        ("y", "visit", 0),
        ("y", "dwell", 5),
        ("y", "dwell", 9),
        ("z", "rating", 4),
    ]


def test_an_interrupted_import_is_finished_by_running_it_again(site, write):
    filling = "".join(f"b,{n}\n" for n in range(CHUNK))
    path = write(f"user,item,rating\na,x,4\n{filling}a,x,5\n{filling}a,x,4\n")

    def interrupt(size):
        if values(site, "a") == [("x", "rating", 5)]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(site, path, advance=interrupt)
    assert load(site, path).new_events == 0
    assert values(site, "a") == [("x", "rating", 4)]
    assert len(held(site, "b")) == CHUNK


def test_an_undated_rating_replaces_only_an_undated_one(site, write):
    ingest.record(
        site,
        ingest.check(site, [Event("a", "dated", rating=2, time=T), Event("a", "old", rating=2)]),
    )
    ingest.record(site, ingest.check(site, [Event("a", "browser", rating=2)], public=True))
    undated = write("user,item,rating\na,dated,5\na,old,5\na,browser,5\na,later,5\n")
    outcome = load(site, undated, write(f"user,item,rating,time\na,later,1,{T}\n", "later.csv"))
    assert (outcome.new_events, outcome.replaced_ratings) == (1, 1)
    ratings = [(item, value) for item, _, value in values(site, "a")]
    assert ratings == [("dated", 2), ("later", 1), ("old", 5), ("browser", 2)]


def test_two_spellings_of_an_own_page_are_one_undated_visit(site, write):
    path = write("user,item\na,/x/\na,http://www.example.org/x\n")
    assert [load(site, path, base_url=SITE).new_events for _ in range(2)] == [1, 0]
    assert site.settings.allowed_origins == (SITE,)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("b,x,10,", rf"line {CHUNK + 2}: rating 10 .* 1 to 5.*--rating-scale 0 10"),
        ("b,x,1,03/04/2026", "--date-order"),
    ],
)
def test_a_fault_on_the_last_line_leaves_the_site_as_it_was(last, cause, site, write):
    path = write("user,item,rating,time\n" + f"a,x,0,{T}\n" * CHUNK + last)
    with pytest.raises(FileError, match=cause):
        load(site, write("item,title\ny,Y", "items.csv"), path, base_url=SITE)
    site.sync()
    assert (len(site.catalogue), site.settings.allowed_origins) == (0, ())
    assert load(site, path, settings={"rating_scale": (0, 10)}, date_order="dmy").new_events == 2


def test_a_log_hides_known_pages_that_are_gone_and_stores_no_address(site, write, tmp_path):
    ingest.record(site, ingest.check(site, [Event("a", "https://www.example.org/old/")]))
    lines = hit("/a"), hit("/b"), hit("/b", 410, 1), hit("/old", 301), hit("/.env", 404)
    path = write("".join(lines), "access.log")
    assert [load(site, path, base_url=SITE).hidden_pages for _ in range(2)] == [2, 0]
    site.sync()
    assert [site.catalogue.block_reasons(n) for n in range(len(site.catalogue))] == [
        ["hidden"],
        [],
        ["hidden"],
    ]
    export_site(site, tmp_path / "all.jsonl", lambda size: None)
    assert "192.0.2.1" not in (tmp_path / "all.jsonl").read_text()


USERS = ["007", "=1+1", " ann ", "'@x", "a;-b", 'two\r\n"lines"', "Zoë 家"]
SETTINGS = {"rating_scale": (-1, 10), "event_weights": {"share": 2.0, "buy": 5.0}}


@pytest.fixture
def busy_site(site):
    change_settings(site, {"event_weights": {"buy": 1}})  # so that its types are in another order
    change_settings(site, SETTINGS | {"min_visitors": 1})
    for user in USERS:
        events = [
            Event(user, "+x", "buy", time=T + 0.001, title="=Title", published=T),
            Event(user, "/b", "share", time=T + 0.001),
            Event(user, "/b", "dwell", seconds=12.3, time=T - 5.25),
            Event(user, "/b", rating=-0.1, time=T),
            *(Event(user, "/c", rating=rating) for rating in (4, 5, 4)),
        ]
        ingest.record(site, ingest.check(site, events))
    return site


@pytest.mark.parametrize("name", ["site.csv", "site.TSV.gz", "site.jsonl", "site.jsonl.gz"])
def test_export_then_import_gives_the_same_events(name, busy_site, other_site, tmp_path):
    path, again = tmp_path / name, tmp_path / "again" / name
    assert export_site(busy_site, path, lambda size: None) == 7 * len(USERS)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    load(other_site, path, settings={} if "jsonl" in name else SETTINGS)
    assert [held(other_site, user) for user in USERS] == [held(busy_site, user) for user in USERS]
    assert other_site.catalogue.entry(other_site.catalogue.number("+x")).shown_title == "=Title"
    assert load(other_site, path).new_events == load(busy_site, path).new_events == 0
    if not name.endswith(".gz"):
        again.parent.mkdir()
        export_site(other_site, again, lambda size: None)
        assert again.read_bytes() == path.read_bytes()


def test_exported_csv_holds_no_formula(busy_site, tmp_path):
    export_site(busy_site, path := tmp_path / "site.csv", lambda size: None)
    for separator in ",;":
        with path.open(newline="", encoding="utf-8") as file:
            cells = {cell for row in csv.reader(file, delimiter=separator) for cell in row}
        assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} <= {"-0.1"}


def test_json_lines_carry_the_settings_and_the_catalogue(busy_site, other_site, tmp_path):
    full = ItemChange("/a", "A", "Text", "/a.png", ["x|y", "z"], T + 0.5, True, 4e9, 0)
    put_items(busy_site, [full, ItemChange("/bare")])
    delete_item(busy_site, "/b")
    ingest.record(
        busy_site, ingest.check(busy_site, [Event("a", "https://spam.example/")], public=True)
    )
    export_site(busy_site, path := tmp_path / "site.jsonl", lambda size: None)
    load(other_site, path)

    def items(site):
        site.refresh()
        return sorted(page_of_items(site, 0, 100)[0], key=lambda row: row.item)

    assert other_site.settings == busy_site.settings
    assert items(other_site) == items(busy_site)
    assert [row.item for row in items(other_site) if row.withheld] == [
        "/a",
        "https://spam.example/",
    ]


def test_a_site_in_use_keeps_its_own_settings(busy_site, other_site, tmp_path):
    ingest.record(other_site, ingest.check(other_site, [Event("a", "x")]))
    export_site(busy_site, path := tmp_path / "site.jsonl", lambda size: None)
    with pytest.raises(FileError, match="--rating-scale"):
        load(other_site, path)
    load(other_site, path, settings={"rating_scale": (-1, 10)})
    assert other_site.settings.min_visitors == 3
    assert other_site.settings.event_weights == SETTINGS["event_weights"]


def test_every_field_of_an_item_survives_an_export(site, other_site, tmp_path):
    attributes = {"price": 9.5, "sizes": ["S", "L"], "new": True, "code": "007", "_cost": 3}
    fields = {"url": f"{SITE}/mug", "links": ["cup", "/care"], "attributes": attributes}
    fields |= {"group": "mugs", "language": "pt-BR", "available": False, "text": "<p>As is</p>"}
    put_items(site, [ItemChange("mug", **fields)])
    export_site(site, path := tmp_path / "site.jsonl", lambda size: None)
    load(other_site, path)
    export_site(other_site, path, lambda size: None)
    assert json.loads(path.read_text().splitlines()[1]) == {"catalogue": {"item": "mug", **fields}}


@pytest.mark.parametrize("name", ["site.csv", "site.jsonl"])
def test_values_and_orders_survive_an_export(name, site, other_site, tmp_path):
    events = [
        Event("ann@example.org", "mug", "purchase", time=T, value=1.234, order="=007"),
        Event("ann@example.org", "cup", "purchase", value=1250, order="1E5"),
        Event("ann@example.org", "cup", "purchase", time=T + 1),
        Event("ann@example.org", "jug", "cart", time=T + 2),
    ]
    ingest.record(site, ingest.check(site, events))
    export_site(site, path := tmp_path / name, lambda size: None)
    assert [load(other_site, path).new_events for _ in range(2)] == [4, 0]
    assert held(other_site, "ann@example.org") == held(site, "ann@example.org")
    records = other_site.store.histories.read("ann@example.org").records
    assert other_site.store.orders.of(records[replay_order(records)]) == [
        "=007",
        None,
        None,
        "1E5",
    ]


def test_the_sites_catalogue_tells_a_page_that_looks_like_an_asset(site, write):
    put_items(site, [ItemChange(f"{SITE}/api/getting-started")])
    path = write(hit("/api/getting-started") + hit("/api/users"), "access.log")
    assert load(site, path, base_url=SITE).new_events == 1
