"""Writes what a release stores, using only its public interfaces: `python make_fixture.py FOLDER`.

Run it with that release installed, and `tests` on the path.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from eigenlink import Recommender
from tests.support import traffic
from tests.support.processes import Served, run

EVENTS = traffic.visits(users=80, pages=8, each=4) + traffic.ratings(users=20, pages=8, each=6)
ITEMS = [{"item": traffic.page("jazz", 0), "title": "Bebop", "tags": ["music"]}]

if __name__ == "__main__":
    folder, data = Path(sys.argv[1]), Path(tempfile.mkdtemp()) / "data"
    with Served(data) as served:
        served.api.configure(auto_refit=False)
        served.api.put(*ITEMS)
        served.api.record(EVENTS)
        served.api.refit()
        served.api.visit("u0", traffic.page("jazz", 0))
        served.api.settle()
        served.api.links(user="u0")  # so that each kind of cache entry is stored
        run("backup", folder / "site.backup", "--data-dir", data).check_returncode()
        run("export", folder / "export.jsonl.gz", "--data-dir", data).check_returncode()
    shutil.rmtree(data / "cache")
    shutil.make_archive(str(folder / "data"), "gztar", data, owner="root", group="root")
    columns = {name: [event.get(name) for event in EVENTS] for name in ("user", "item", "rating")}
    Recommender.fit(columns).save(folder / "library.model")
