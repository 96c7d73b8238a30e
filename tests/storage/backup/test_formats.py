"""Every release opens what every earlier format stored. `make_fixture` made the files."""

import json
import shutil
from pathlib import Path

import pytest

from eigenlink.operations.sites import prepare
from eigenlink.replica import Sites
from eigenlink.storage.backup.file import Backup
from eigenlink.storage.backup.restoring import restore
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.sites import FORMAT
from tests.support import traffic
from tests.support.clients import LocalClient, api_process
from tests.support.processes import KEY, redis_server


@pytest.mark.parametrize("kind", ["dump.rdb", "site.backup"])
@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_stored_data_opens(number, kind, tmp_path):
    folder = Path(__file__).with_name(f"format-{number}")
    shutil.copy(folder / kind, tmp_path)
    with redis_server("--dir", str(tmp_path), "--appendonly", "no") as url:
        sites = Sites(Database(url), tmp_path / "cache")
        prepare(sites)
        if kind == "site.backup":
            restore(Backup(tmp_path / kind), sites.database, sites.cache, "default")
        api = LocalClient(api_process(sites), KEY, sites, "default")

        for line in (folder / "answers.jsonl").read_text().splitlines():
            path, query, then = json.loads(line)
            answer = api.get(path, **query)
            then.pop("cached", None)  # no part of the stored format
            then.pop("exclude_patterns", None)  # the defaults, which a migration may replace
            assert {name: answer[name] for name in then} == then  # it may have gained fields
        assert [api.status()[name] for name in ("events", "users")] == [436, 43]
        assert len(api.links(user="u0")) == 10

        api.refit()
        links = api.links(user="u0", n=200)
        assert traffic.topic_of(api.links(user="u1", n=1)[0]) == "chess"
        assert not {traffic.page("jazz", 1), traffic.page("jazz", 3)} & set(links)
