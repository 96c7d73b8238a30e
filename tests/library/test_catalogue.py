import pandas as pd
import pytest

from eigenlink import Recommender
from eigenlink.errors import InvalidError

PAGES = [
    {"item": "/bread", "title": "Sourdough bread", "text": "Flour and yeast", "tags": ["baking"]},
    {"item": "/car", "title": "Car brakes", "text": "Pads and discs"},
    {"item": "/rolls", "title": "Bread rolls", "text": "Yeast, flour, milk", "tags": "baking"},
    {"item": "/tyres", "title": "Car tyres"},
]
NO_EVENTS = {"user": [], "item": []}


@pytest.mark.parametrize(
    "form", [list, pd.DataFrame, lambda rows: pd.DataFrame(rows).to_dict("list")]
)
def test_a_catalogue_alone_gives_lists(form):
    model = Recommender.fit(NO_EVENTS, catalogue=form(PAGES))
    assert model.recommend(history=["/bread"])[0].item == "/rolls"
    assert model.similar("/tyres")[0].item == "/car"


def test_a_catalogue_is_saved_and_a_refit_adds_to_it(tmp_path):
    Recommender.fit(NO_EVENTS, catalogue=PAGES).save(tmp_path / "model")
    more = [{"item": "/pads", "title": "Brakes", "text": "Pads and discs"}]
    model = Recommender.load(tmp_path / "model").refit(
        {"user": [1], "item": ["/x"]}, catalogue=more
    )
    assert [model.similar(item)[0].item for item in ("/pads", "/rolls")] == ["/car", "/bread"]


@pytest.mark.parametrize("catalogue", [{"title": ["a"]}, [{"title": "a"}], ["/a"]])
def test_a_catalogue_needs_ids(catalogue):
    with pytest.raises(InvalidError, match="'item'"):
        Recommender.fit(NO_EVENTS, catalogue=catalogue)
