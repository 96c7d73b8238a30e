"""However a file is damaged, it is read or refused with a message, and nothing crashes."""

import json
import os
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eigenlink.importers import FileError
from tests.importers.test_analytics import VIEWS
from tests.importers.test_logs import LOGS, written
from tests.importers.test_shops import FEEDS, ORDERS, SHOPIFY, WOO
from tests.importers.test_tables import CLEAN
from tests.importers.test_websites import SITE

quick = settings(
    derandomize=True,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "100")),
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
PLAIN = [
    "user,item,type,value,order,seconds,time\nu,a,purchase,1,o,,1768305600\nu,a,,,,3,2026-01-13\n",
    "sku,url,title,text,price,sale_price,stock,language,links,attributes,category\n"
    "m,/m,M,<p>a</p>,2 USD,1,0,de,/a,{},c\n",
]
SAMPLES = {
    "logs": list(map(written, LOGS.values())),
    "shops": [SHOPIFY, WOO, *FEEDS.values(), *ORDERS.values()],
    "events": [CLEAN, *PLAIN, *VIEWS.values()],
}
ODD = [
    "",
    "-",
    '"',
    "\\",
    "\n",
    "\t",
    ",",
    "0",
    "-1",
    "1e999",
    "nan",
    "9" * 30,
    "[",
    "//",
    "%",
    "²",
]
PIECES = st.sampled_from(ODD) | st.text(max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | PIECES,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["key", "value", "0", "sku"]), inner, max_size=2)
    ),
    max_leaves=3,
)


def check(text, write, read):
    with suppress(FileError):
        reading = read(write(text), base_url=SITE)
        reports = reading.checker.reports
        assert len(reading.events) == sum(report.events for report in reports)
        if "access log" in reports[0].format:
            assert all(re.fullmatch("log-[0-9a-f]{24}", event[0]) for event in reading.events)


@pytest.mark.parametrize("kind", SAMPLES)
@quick
@given(data=st.data())
def test_damaged_text(kind, write, read, data):
    tokens = re.findall(r"\w+|\W", data.draw(st.sampled_from(SAMPLES[kind])))
    for _ in range(data.draw(st.integers(1, 4))):
        tokens[-1 - data.draw(st.integers(0, len(tokens) - 1))] = data.draw(PIECES)
    check("".join(tokens), write, read)


def objects():
    """Each sample's first row as an object."""
    for text in (text for texts in SAMPLES.values() for text in texts):
        header, _, rows = text.partition("\n")
        if header.startswith("{"):
            yield json.loads(header)
        elif len(names := re.split("[,\t]", header)) > 2:
            yield dict(zip(names, re.split("[,\t\n]", rows), strict=False))


@quick
@given(row=st.sampled_from(list(objects())), data=st.data())
def test_values_of_any_type(write, read, row, data):
    odd = data.draw(st.dictionaries(st.sampled_from(list(row)), VALUES, min_size=1, max_size=4))
    check(f"{json.dumps(row)}\n{json.dumps(row | odd)}", write, read)
