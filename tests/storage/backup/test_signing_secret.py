"""The secret that signs logged-in users' tokens can be changed, and belongs to one site."""

import json

from eigenlink.domain import config
from eigenlink.domain.times import now
from eigenlink.operations.sites import rotate_signing_secret
from eigenlink.storage.backup.file import Backup
from eigenlink.storage.backup.restoring import restore
from tests.support.processes import run

HOUR = 3_600_000


def valid_secrets(api, name=None):
    return api.sites.current(name or api.name).config.signing_secrets()


def test_the_old_secret_lasts_for_the_overlap_and_no_longer(api, monkeypatch):
    (first,) = valid_secrets(api)
    second = rotate_signing_secret(api.sites, api.name, 24 * HOUR)
    third = rotate_signing_secret(api.sites, api.name, HOUR)
    assert valid_secrets(api) == [third, second, first]
    assert api.get("/v1/settings")["signing_secret"] == third

    monkeypatch.setattr(config, "now", lambda: now() + 2 * HOUR)
    assert valid_secrets(api) == [third]


def test_the_command_voids_a_leaked_secret_and_all_before_it(api, redis_url):
    rotate_signing_secret(api.sites, api.name, HOUR)
    arguments = "sites", "rotate-key", api.name, "--signing", "--overlap", 0, "--json"
    done = run(*arguments, env={"REDIS_URL": redis_url})
    assert valid_secrets(api) == [json.loads(done.stdout)["signing_secret"]]


def test_a_site_restored_under_another_name_shares_no_secret(api, backups, new_site):
    rotate_signing_secret(api.sites, api.name, HOUR)
    original = valid_secrets(api)
    backups.take(api)

    restore(Backup(backups.path), api.sites.database, api.sites.cache, f"{api.name}-copy")
    (fresh,) = valid_secrets(api, f"{api.name}-copy")
    assert fresh not in original

    other = new_site()
    own = valid_secrets(other)
    backups.restore(other, replace=True)
    assert valid_secrets(other) == own

    backups.restore(api, replace=True)
    assert valid_secrets(api) == original
