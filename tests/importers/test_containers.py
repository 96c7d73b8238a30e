"""Compressed files, archives, workbooks and Parquet."""

import io
import sys
import zipfile
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from xopen import xopen

from eigenlink.importers import FileError
from tests.importers.test_tables import CLEAN, EVENTS


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    """An .xlsx file whose sheets start at B2."""

    def cell(place, value):
        if value == "#N/A":
            return f'<c r="{place}" t="e"><v>{value}</v></c>'
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        if isinstance(value, datetime):
            days = (value - datetime(1899, 12, 30)).total_seconds() / 86_400
            return f'<c r="{place}" s="1"><v>{days}</v></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    def sheet(rows):
        cells = (
            f'<row r="{n}">'
            + "".join(map(cell, (f"{c}{n}" for c in "BCDEFG"), row, strict=False))
            + "</row>"
            for n, row in enumerate(rows, 2)
        )
        return f"<worksheet><sheetData>{''.join(cells)}</sheetData></worksheet>"

    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def links(kind, targets):
        each = (f'<Relationship Id="{n}" Type="{kinds}/{kind}" Target="{n}.xml"/>' for n in targets)
        return f"<Relationships>{''.join(each)}</Relationships>"

    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": links("officeDocument", ["xl/workbook"]),
            "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets>{listed}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": links("worksheet", sheets),
            "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'
            "</styleSheet>",
            **{f"xl/{name}.xml": sheet(rows) for name, rows in sheets.items()},
        }
    )


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_a_compressed_file_is_told_by_its_content(suffix, write, read, tmp_path):
    with xopen(tmp_path / f"a.{suffix}", "wb", threads=0) as file:
        file.write(CLEAN.encode())
    packed = (tmp_path / f"a.{suffix}").read_bytes()
    assert read(write(packed, "download")).events == EVENTS
    with pytest.raises(FileError, match="cut off or damaged"):
        read(write(packed[:-12], "download"))


def test_each_member_of_an_archive_is_a_file_of_its_own(write, read):
    members = {"a/README.txt": "Hello", "__MACOSX/a/._b": "\0", "a/b.csv": CLEAN}
    reading = read(path := write(zipped(members | {"a/c.csv": "item,title\nx,X"}), "all.zip"))
    assert (reading.events, reading.items) == (EVENTS, [{"item": "x", "title": "X"}])
    assert [r.file for r in reading.checker.reports] == [f"{path}/a/b.csv", f"{path}/a/c.csv"]
    with pytest.raises(FileError, match=r"all\.zip/in\.zip: this is not text: unpack it"):
        read(write(zipped({"in.zip": zipped(members)}), "all.zip"))


def test_a_workbook_reads_as_its_sheets_would_in_csv(write, read):
    header = ["User", "Item", "Rating", "Time"]
    rows = [["Ratings"], header, ["007", 12, 4.5, datetime(2026, 1, 13, 10)], ["b", 3, "#N/A"]]
    reading = read(write(workbook(Notes=[["Made by", "Ann"]], Data=rows), "download"))
    assert reading.events == [("007", "12", "rating", 4.5, 1768298400)]
    assert reading.skipped == {"rating '#N/A' is not a number": [5]}
    assert "sheet 'Notes' can't be read" in reading.notes
    with pytest.raises(FileError, match="sheet 'Notes' can't be read: no user or item column"):
        read(write(workbook(Notes=[["Made by", "Ann"]])))


def test_parquet(read, write, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    times = [datetime.fromtimestamp(event[4], UTC) for event in EVENTS]
    table = {
        "user": [event[0] for event in EVENTS],
        "page": [{"url": event[1]} for event in EVENTS],
        "rating": [Decimal("4.5"), Decimal("3.0")],
        "time": arrow.array(times, arrow.timestamp("ns", "Europe/Berlin")),
    }
    parquet.write_table(arrow.table(table), path := tmp_path / "download")
    assert read(path).events == EVENTS
    with pytest.raises(FileError, match="Parquet file can't be read"):
        read(write(path.read_bytes()[:-9]))


def test_parquet_without_its_library_names_the_extra(write, read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(FileError, match=r"eigenlink\[parquet\]"):
        read(write(b"PAR1"))


def test_a_binary_file_is_refused_without_its_bytes(write, read):
    with pytest.raises(FileError, match=r"this is not text[ -~]*$"):
        read(write(b"SQLite format 3\0\x10\0\x01\x01" + bytes(200)))
