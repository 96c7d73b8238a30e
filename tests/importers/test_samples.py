"""Shops' own sample exports, where they lie beside the repository."""

from pathlib import Path

import pytest

from tests.importers.test_websites import SITE

SAMPLES = Path(__file__).parents[3] / "shared" / "cases"


@pytest.mark.parametrize(
    ("name", "variant", "price"),
    [
        ("real-shopify-products.csv", "classic-varsity-top/Large", 60),
        ("real-woocommerce-products.csv", "cc-hoodie-red", 42),
    ],
)
def test_every_product_of_a_real_export_is_whole(name, variant, price, read):
    if not (SAMPLES / name).exists():
        pytest.skip("the samples are not here")
    reading = read(SAMPLES / name, base_url=SITE)
    assert reading.skipped == {}
    assert all(row.keys() >= {"title", "text", "image", "url"} for row in reading.items)
    assert reading.by_id[variant]["attributes"]["price"] == price
    assert reading.by_id[variant]["group"]
