import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.importers import FileError, read_log
from eigenlink.importers.formulas import guard, unguard
from eigenlink.importers.runs import CHUNK

CLEAN = "user,item,rating,time\n007,/café,4.5,1768298400\n3891637997717104548,/b,3,1767225600\n"
EVENTS = [
    ("007", "/café", "rating", 4.5, 1768298400),
    ("3891637997717104548", "/b", "rating", 3, 1767225600),
]
ROWS = CLEAN.partition("\n")[2]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        gzip.compress(CLEAN.encode("utf-16"), mtime=0),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n\n  \n,,,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("4.5", "4,5"),
        CLEAN.replace("4.5", '"4,5"'),
        "Product\nExported by,Ann\n\n" + CLEAN,
        "userId,Movie_ID, Stars ,TIMESTAMP\n" + ROWS,
    ],
    ids=range(14),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content, write, read):
    reading = read(write(content))
    assert (reading.events, reading.skipped) == (EVENTS, {})


def test_utf8_that_starts_late_in_a_file_is_read_and_other_bytes_are_refused(write, read):
    start = b"user,item\n" + (b"u," + b"i" * 1000 + b"\n") * 1100
    assert read(write(start + "u,é".encode())).events[-1][1] == "é"
    with pytest.raises(FileError, match="--encoding"):
        read(path := write(start + "u,é,\n".encode("cp1252")))
    assert read(path, encoding="cp1252").events[-1][1] == "é"


def test_options_name_columns(write, read):
    odd = write("who,what,rating,time\n" + ROWS)
    with pytest.raises(
        FileError, match=r"no user or item column among: 'who', 'what'.*--column user="
    ):
        read(odd)
    assert read(odd, columns={"user": "Who", "item": "what"}).events == EVENTS
    assert read(odd, columns={"user": "who", "item": "what", "rating": ""}).events[0][2] == "visit"
    with pytest.raises(FileError, match="time=when: no such column"):
        read(odd, columns={"user": "who", "item": "what", "time": "when"})


@pytest.mark.parametrize("separator", ",;\t ")
def test_a_file_with_no_header(separator, write, read):
    path = write(ROWS.replace(",", separator))
    with pytest.raises(FileError, match="--header"):
        read(path)
    assert read(path, header=("user", "item", "rating", "time")).events == EVENTS


@pytest.mark.parametrize(
    "spelling",
    [
        "1768316405000",
        "1768316405000000",
        "1,768,316,405",
        "2026-01-13 15:00:05",
        "2026-01-13T10:00:05-05:00",
        "2026-01-13 15:00:05 UTC",
        "2026/01/13 16:00:05 +01:00",
        "20260113150005",
        "46035,62505787",
        "13.01.2026 15:00:05",
        "1/13/26 3:00:05 PM",
        "13-Jan-2026 15:00:05",
        "January 13, 2026 3:00:05pm",
        "Tue, 13 Jan 2026 15:00:05 GMT",
        "Tue Jan 13 2026 16:00:05 GMT+0100 (Central European Time)",
        "13/Jan/2026:16:00:05 +0100",
    ],
)
def test_spellings_of_a_time(spelling, write, read):
    assert read(write(f"user;item;time\na;b;{spelling}")).events[0][4] == 1768316405


def test_a_day_and_a_time_of_day_in_two_columns(write, read):
    assert read(write("date,time,user,url\n2026-01-13,15:00:05,a,/b")).events[0][4] == 1768316405


def test_an_ambiguous_date_is_settled_by_another_row_or_by_the_option(write, read):
    march, april = 1772582400, 1775174400
    path = write(text := "user,item,date\na,b,03/04/2026\n")
    with pytest.raises(FileError, match=r"line 2: time '03/04/2026'.*--date-order"):
        read(path)
    assert read(path, date_order="mdy").events[0][4] == march
    assert read(write(text + "a,c,25/04/2026")).events[0][4] == april
    assert read(write(text + "a,c,04/25/2026")).events[0][4] == march


@pytest.mark.parametrize(
    "spelling", ["1,250.5", "1.250,5", "1\u202f250,5", "１２５０．５", "1.2505e3"]
)
def test_spellings_of_a_number(spelling, write, read):
    assert read(write(f"user;item;seconds\na;b;{spelling}")).events[0][3] == 1250.5


def test_an_ambiguous_number(write, read):
    path = write("user;item;seconds\na;b;1,250\n")
    with pytest.raises(FileError, match=r"line 2.*--decimal-mark"):
        read(path)
    assert read(path, decimal_mark="comma").events == [("a", "b", "dwell", 1.25, None)]
    assert read(path, decimal_mark="point").events == [("a", "b", "dwell", 1250, None)]
    for settled in ("a;b;1.250\na;c;0,5", "a;b;1,250\na;c;0.5"):
        assert read(write(f"user;item;seconds\n{settled}")).events[0][3] == 1250


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,b,4,81", "before 1980"),
        ("a,b,4,01:21.7", "time '01:21.7' is not a date"),
        (f"a,b,4,2026-01-13 12:{'9' * 30}:00", "is not a date"),
        ("a,b,4,March 2026", "is not a date"),
        ("a,b,4,2026-01-13 10:00 CST", "zone"),
        ("a,b,4,2099-01-01", "more than a day ahead"),
        ("a,b,n/a,", "rating 'n/a' is not a number"),
        ("a,b,NaN,", "is not a number"),
        (",b,4,", "user is empty"),
        ("Total", "item is empty"),
        ("a,b,4,5,1767225600", "5 cells under a header of 4"),
        ('a,"b"c,4,', "a quote is out of place"),
        ("a,https://,4,", "not a valid URL"),
        (f"{'a' * 300},b,4,", "the limit is 256"),
    ],
)
def test_a_bad_row_is_skipped_with_its_line_and_the_rest_are_kept(row, cause, write, read):
    reading = read(write(f'Title\nuser,item,rating,time\nx,"two\r\nlines"\n\n{row}\n{ROWS}'))
    assert reading.events == [("x", "two\r\nlines", "visit", 0, None), *EVENTS]
    ((said, lines),) = reading.skipped.items()
    assert cause in said
    assert lines == [6]


def test_line_numbers_and_counts_hold_across_chunks(write, read):
    reading = read(write("user,item,time\n" + "a,b,\n" * CHUNK + "a,b,1\na,b,2\n"))
    assert list(reading.skipped.values()) == [[CHUNK + 2, CHUNK + 3]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('user,item\na,"b\nc,d\ne,f\n', "line 2: a quote opens"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut off"),
        (b"PK\x03\x04", "save it as CSV"),
        ("user,item\n" + "x" * 5_000_000, "a line is longer"),
        ("who,url,title,time\nann,/reset/abc,Reset,1767225600\n", "no user column"),
        ('[{"user": "a", "item": "b"}]', "one JSON array"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause, write, read):
    with pytest.raises(FileError, match=cause):
        read(write(content))


def test_types(write, read):
    reading = read(write("user,item,event\na,1,VIEW\na,2,Bookmark\na,3,\na,4,share\n"))
    assert [event[2] for event in reading.events] == ["visit", "bookmark", "visit"]
    assert "event_weights" in next(iter(reading.skipped))


def test_json_lines(write, read):
    text = (
        '{"userId": "007", "url": "/café", "rating": "4.5", "time": "2026-01-13T10:00Z", "x": 1}\n'
        '\n{"url": "/private"}\n{"userId": 1.5, "url": "/a"}\n{"userId": \n'
        '{"userId": 3891637997717104548, "url": "/b", "rating": 3, "time": 1767225600000}'
    )
    reading = read(write(text, "events.gz"))
    assert (reading.events, reading.items) == (EVENTS, [])
    assert sorted(reading.skipped.values()) == [[3], [4], [5]]
    assert reading.notes == "keys not used: x"


def test_a_catalogue_leaves_out_empty_cells(write, read):
    text = "id,name,category,date,hidden,boost\n/a,A,x|y,2026-01-13,no,2\n/b,,,,,\n/c,C,,,maybe,\n"
    reading = read(write(text + "Total,,,,,2"), base_url="https://example.org/blog")
    fields = {"title": "A", "tags": ["x", "y"], "published": "2026-01-13T00:00:00", "hidden": False}
    assert reading.items == [
        {"item": "https://example.org/a", **fields, "boost": 2},
        {"item": "https://example.org/b"},
    ]
    assert reading.skipped == {
        "hidden 'maybe' is not true or false": [4],
        "a footer, not an item": [5],
    }


@pytest.mark.parametrize(
    ("name", "text"), [("ratings.dat", "1::7::4::978300760\n"), ("u.data", "1\t7\t4\t978300760\n")]
)
def test_movielens_ratings(name, text, write, read):
    assert read(write(text, name)).events == [("1", "7", "rating", 4, 978300760)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("movies.csv", 'movieId,title,genres\n7,"Café, Le (1995)",Action|Western\n'),
        ("movies.dat", "7::Café, Le (1995)::Action|Western\n"),
        ("u.item", "7|Café, Le (1995)|01-Jan-1995||http://example.org|0|1" + "|0" * 16 + "|1\n"),
    ],
)
def test_movielens_catalogues(name, text, write, read):
    movie = {"item": "7", "title": "Café, Le (1995)", "tags": ["Action", "Western"]}
    assert read(write(text.encode("latin-1"), name)).items == [movie]


@settings(derandomize=True, max_examples=300)
@given(st.text("'=+-@ \t\n;a", max_size=6))
def test_guarded_text_starts_no_formula_and_reads_back(text):
    cell = guard(text)
    assert unguard(cell.strip()) == text
    pieces = cell.replace("\t", ";").replace("\n", ";").split(";")
    assert not any(piece.startswith(tuple("=+-@")) for piece in pieces)


def test_a_log_is_in_order_of_time_and_counts_repeats_once(write):
    text = "user,item,rating,time\na,x,9,1767225660\nb,y,,1767225600\na,x,9,1767225660\na,x,1,\n"
    log, users, items, _ = read_log([write(text)])
    assert (users, items) == (["a", "b"], ["x", "y"])
    assert log.users.tolist() == [0, 1, 0]
    assert log.times.tolist() == [1767225600, 1767225600, 1767225660]
    np.testing.assert_equal(log.ratings, [1, np.nan, 9])


def test_a_log_with_no_times_keeps_its_order_and_the_last_rating(write):
    log, _, items, _ = read_log([write("user,item,rating\na,y,3\na,x,2\na,y,5\na,y,4\n")])
    assert not log.times.any()
    assert [items[i] for i in log.items] == ["y", "x"]
    assert log.ratings.tolist() == [4, 2]
