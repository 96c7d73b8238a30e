import pytest

from eigenlink.storage.backup.file import Backup, write_backup
from eigenlink.storage.backup.restoring import restore
from eigenlink.storage.backup.taking import parts_of


class Backups:
    """One backup file, of sites on the shared Redis."""

    def __init__(self, path, new_site):
        self.path, self._new_site = path, new_site

    def take(self, api, between_parts=lambda: None):
        def parts():
            for part in parts_of(api.site.store):
                yield part
                between_parts()

        write_backup(self.path, parts())

    def restore(self, api, **options):
        restore(Backup(self.path), api.sites.database, api.sites.cache, api.name, **options)

    def copy(self):
        """A client of another site, which the backup has replaced."""
        api = self._new_site()
        self.restore(api, replace=True)
        return api


@pytest.fixture
def backups(tmp_path, new_site):
    return Backups(tmp_path / "site.backup", new_site)
