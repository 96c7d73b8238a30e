"""Zip files: archives of other files, and the workbooks that are stored as such."""

import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from eigenlink.importers.report import FileError
from eigenlink.importers.workbook import LARGEST_WORKBOOK

ZIP_MAGIC = b"PK\x03\x04"
_NO_DATA = (".", "__macosx", "readme", "license", "licence")


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise FileError(
                f"this archive or workbook is cut off or damaged ({error}): "
                "fetch it again, or save it as CSV"
            ) from error

    def is_workbook(self) -> bool:
        if not {"[Content_Types].xml", "mimetype"} & set(self._zip.namelist()):
            return False
        if sum(member.file_size for member in self._zip.infolist()) > LARGEST_WORKBOOK:
            raise FileError(f"this workbook is over {LARGEST_WORKBOOK >> 20} MB: save it as CSV")
        return True

    def members(self) -> Iterator[tuple[str, IO[bytes]]]:
        """The files that may hold data, with their names."""
        for member in self._zip.infolist():
            parts = PurePosixPath(member.filename.lower()).parts
            if member.is_dir() or any(part.startswith(_NO_DATA) for part in parts):
                continue
            try:
                file = self._zip.open(member.filename)
            except (zipfile.BadZipFile, RuntimeError) as error:
                raise FileError(f"{error}: unpack the archive yourself") from error
            with file:
                yield member.filename, file
