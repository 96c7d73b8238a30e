"""Files in and out: tables, JSON Lines, access logs, sitemaps and built HTML."""

from eigenlink.importers.log import read_log
from eigenlink.importers.options import ReadOptions
from eigenlink.importers.report import FileError, FileReport

__all__ = ["FileError", "FileReport", "ReadOptions", "read_log"]
