"""Writes the fixture of the current format: `python -m tests.storage.backup.make_fixture`.

Run it once for each new format, on Redis 7.0, whose files every later Redis and Valkey reads.
A fixture is never written again: it stands for the data that owners already have.
"""

import json
import shutil
import tempfile
from pathlib import Path

from eigenlink.domain.fits import Fit
from eigenlink.operations.sites import prepare, settle_default_key
from eigenlink.replica import Sites
from eigenlink.storage.backup.file import write_backup
from eigenlink.storage.backup.taking import parts_of
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.sites import FORMAT
from tests.support import traffic
from tests.support.clients import LocalClient, api_process
from tests.support.processes import KEY, redis_server

START = 1_767_225_600
JAZZ = [traffic.page("jazz", number) for number in range(4)]


def fill(api):
    api.configure(event_weights={"share": 4}, min_visitors=2, rating_scale=[0, 10])
    ann = [
        {"item": JAZZ[0], "rating": 7.5},
        {"item": JAZZ[1], "type": "bookmark"},
        {"item": JAZZ[2], "type": "dwell", "seconds": 42},
        {"item": "naïve", "type": "dislike"},
        {"item": "196", "type": "share", "title": "Said by the page"},
    ]
    events = [
        *traffic.visits(users=40, pages=8, each=4),
        *({"user": "ann"} | event for event in ann),
        *({"user": "long", "item": f"note-{n % 5}"} for n in range(270)),  # part of it is sealed
    ]
    api.record([event | {"time": START + 60.25 * n} for n, event in enumerate(events)])
    api.visit("undated", JAZZ[0])
    api.put({"item": JAZZ[0], "title": "Horns", "text": "The trumpet", "tags": ["brass"]})
    api.put({"item": JAZZ[1], "hidden": True, "published": START, "boost": 2})
    api.call("DELETE", "/v1/items", item=JAZZ[3])
    # Models can be rebuilt, so their layout is free to change. No release can read this one.
    store = api.site.store
    store.fits.add(Fit("kept", START, store.models.write([memoryview(b"of another release")])))


def main():
    folder = Path(__file__).with_name(f"format-{FORMAT}")
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, redis_server("--dir", scratch) as url:
        sites = Sites(Database(url), Path(scratch))
        prepare(sites)
        settle_default_key(sites, KEY)
        api = LocalClient(api_process(sites), KEY, sites, "default")
        fill(api)
        write_backup(folder / "site.backup", parts_of(api.site.store))
        sites.database.call("SAVE")
        shutil.copy(Path(scratch, "dump.rdb"), folder)
        questions = [
            ("/v1/settings", {}),
            *(("/v1/users", {"user": user}) for user in ("ann", "long", "undated", "u7")),
            *(("/v1/items", {"item": item}) for item in (*JAZZ[:2], "196")),
        ]
        lines = (json.dumps([path, query, api.get(path, **query)]) for path, query in questions)
        (folder / "answers.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
