"""Files in and out: tables, JSON Lines, access logs, sitemaps and built HTML."""

from eigenlink.files.log import read_log
from eigenlink.files.options import ReadOptions
from eigenlink.files.report import FileError, Report

__all__ = ["FileError", "ReadOptions", "Report", "read_log"]
