import re

import pytest

from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import Served, run


@pytest.mark.trial
def test_a_site_moves_between_two_running_services(served, tmp_path):
    file, source = tmp_path / "site.backup", served.api
    source.configure(auto_refit=False)
    source.record(traffic.visits())
    source.refit()
    done = run("backup", file, "--data-dir", served.data_dir)
    assert "Wrote 1,200 events and 80 items" in done.stdout, done.stderr

    with Served(tmp_path / "other", key="the-key-of-a-new-service") as other:
        target, where = other.api, ("--data-dir", other.data_dir)
        assert target.status()["events"] == 0
        assert "Restored 1,200 events" in run("restore", file, *where).stdout
        target.key = source.key
        assert target.links(user="u1") == source.links(user="u1")
        target.visit("ann", traffic.page("jazz", 1))
        wait_for(lambda: not target.status()["backlog"])  # its workers have followed too

        refused = run("restore", file, *where)
        assert (refused.returncode, target.status()["events"]) == (1, 1201)
        assert "--replace" in refused.stderr

        renamed = run("restore", file, "--site", "copy", *where).stdout
        target.key = re.search(r"sk_copy_\w+", renamed)[0]
        assert target.links(user="u1") == source.links(user="u1")


def test_a_mistyped_folder_is_not_backed_up_over_a_good_file(tmp_path):
    (file := tmp_path / "site.backup").write_text("last night's")
    done = run("backup", file, "--data-dir", tmp_path / "typo")
    assert "there is no data in" in done.stderr
    assert file.read_text() == "last night's"
