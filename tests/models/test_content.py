import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.models.content import FreshTexts, TextIndex
from eigenlink.models.content.fresh import embedded
from eigenlink.models.events import History
from tests.models.planted import repacked

PAGES = [
    "Car engine repair\nWheels, brakes and oil",
    "Automobile engine care\nBrakes and oil",
    "Automobile wheels\nEngine, brakes",
    "Car oil\nEngine wheels",
    "",
    "Bread recipe\nFlour, yeast, oven",
    "Cake recipe\nFlour, sugar, oven",
    "Sourdough bread\nYeast, flour",
    "Oven temperatures\nCake, bread, sugar",
]
INDEX = repacked(TextIndex.fit(PAGES))
EMPTY = repacked(TextIndex.fit([]))


def fresh_with(texts, index=INDEX, **options):
    fresh = FreshTexts(**options)
    for item, text in texts.items():
        fresh.put(item, *embedded([text], index.embedder))
    return fresh


def test_a_search_finds_the_word_first_and_then_its_synonym():
    items = INDEX.search("car", 10).items
    assert (set(items[:2]), set(items[2:])) == ({0, 3}, {1, 2})


@pytest.mark.parametrize("query", ["", "  ?! ", "qzxwvk jjqpf", "\ud800"])
def test_gibberish_finds_nothing(query):
    assert not len(INDEX.search(query, 10, fresh_with({20: "Tyres"})).items)


SCRIPTS = [
    ("Crème brûlée", "CREME brulee"),
    ("Die Straße", "strasse"),
    ("Łódź", "lodz"),
    ("İSTANBUL", "istanbul"),
    ("Ｆｕｌｌ width", "full"),
    ("Research scholarships", "scholarship"),
    ("snake_case names", "snake"),
    ("Программирование для всех", "программирования"),
    ("Οδός Αθηνάς", "ΟΔΟΣ"),
    ("كِتَاب جديد", "كتاب"),
    ("हिन्दी किताब", "किताब"),
    ("東京の天気予報", "天気"),
    ("我的猫很可爱", "猫"),
    ("学习Python编程", "python"),
    ("서울에서 여행하기", "서울"),
    ("อาหารไทยอร่อย", "ไทย"),
]


@pytest.mark.parametrize("item", range(len(SCRIPTS)))
def test_any_script_is_found_in_the_index_and_among_fresh_texts(item):
    titles, query = [title for title, _ in SCRIPTS], SCRIPTS[item][1]
    assert list(TextIndex.fit(titles).search(query, 3).items) == [item]
    assert list(EMPTY.search(query, 3, fresh_with(dict(enumerate(titles)), EMPTY)).items) == [item]


def test_a_large_catalogue_finds_rare_title_words_and_topics():
    rng = np.random.default_rng(0)
    words = rng.integers(20, size=(3000, 6)) + 20 * (np.arange(3000) % 60)[:, None]
    texts = [f"id{item}\n" + " ".join(f"w{word}" for word in row) for item, row in enumerate(words)]
    texts[7] += " id8 id8 id8 " + " ".join(f"x{word}" for word in range(600))
    index = TextIndex.fit(texts)
    for item in (7, 8, 2999):
        assert index.search(f"id{item}", 5).items[0] == item
    assert set(index.search("w25", 50).items) == set(range(1, 3000, 60))
    near = set(index.near(History.of([1]), fresh_with({5000: "w25"})))
    assert near > {*range(1, 3000, 60), 5000}
    assert len(near) < 2500


@pytest.mark.parametrize("texts", [[], [""], ["Jobs"], ["Jobs"] * 5, ["", "a", "Jobs", "b", "!"]])
def test_tiny_catalogues(texts):
    index = repacked(TextIndex.fit(texts))
    assert list(index.search("job", 9).items[: texts.count("Jobs")]) == [
        item for item, text in enumerate(texts) if text == "Jobs"
    ]
    lengths = np.linalg.norm(index.vectors(np.arange(len(texts) + 2)), axis=1)
    assert lengths == pytest.approx([*(int(text.isalpha()) for text in texts), 0, 0], abs=1e-5)


def test_a_later_text_is_embedded_as_the_fit_would():
    np.testing.assert_allclose(INDEX.embed(PAGES), INDEX.vectors(np.arange(9)), atol=1e-6)


def test_an_unvisited_item_suits_the_readers_of_its_topic():
    fresh = fresh_with({20: "New brakes for a car", 21: "Yeast cake"})
    car, cake, bread, no_text, newer = INDEX.suits(
        History.of([1, 2]), np.array([20, 21, 5, 4, 99]), fresh
    )
    assert 0.5 < car <= 1
    assert 0 <= min(cake, bread) <= max(cake, bread) < 0.2
    assert no_text == newer == 0
    assert not INDEX.suits(History.of([]), np.arange(9)).any()


def test_a_dislike_does_not_make_a_topic_suit():
    history = History.of([0, 5])._replace(weights=np.array([-1, 1], np.float32))
    car, bread = INDEX.suits(history, np.array([3, 7]))
    assert car == 0
    assert bread > 0.3
    rated_since = History.joined([history, history, History.of([0], [5])])
    assert INDEX.suits(rated_since, np.array([3]))[0] > 0.2


def test_words_newer_than_the_fit_make_texts_alike():
    fresh = fresh_with({0: "Zebrafish genome", 1: "Zebrafish genome atlas", 2: "Tax forms"}, EMPTY)
    alike, other = EMPTY.suits(History.of([0]), np.array([1, 2]), fresh)
    assert alike > 0.5 > other


def test_a_fresh_text_replaces_the_fitted_one():
    fresh = fresh_with({0: "Sugar cake", 3: ""})
    assert set(INDEX.search("car", 10, fresh).items) == {1, 2}
    assert 0 in INDEX.search("bread", 10, fresh).items
    fresh.put(0, *embedded(["Kayaks"], INDEX.embedder))
    assert 0 not in INDEX.search("bread", 10, fresh).items
    assert list(INDEX.search("kayak", 10, fresh).items) == [0]


def test_only_items_with_a_text_take_room():
    items = np.arange(len(PAGES)) * 1000
    index = repacked(TextIndex.fit(PAGES, items.tolist()))
    assert len(index.item_vectors) == len(INDEX.item_vectors)
    assert list(index.search("car", 10).items) == list(INDEX.search("car", 10).items * 1000)
    assert index.vectors(items).tobytes() == INDEX.vectors(items // 1000).tobytes()
    assert not index.vectors(np.array([1, 99_999])).any()


def test_the_oldest_fresh_text_gives_way():
    fresh = fresh_with({1: "page one", 2: "page two"}, EMPTY, limit=2)
    fresh.put(1, *embedded(["page one again"], EMPTY.embedder))
    fresh.put(3, *embedded(["page three"], EMPTY.embedder))
    assert set(EMPTY.search("page", 10, fresh).items) == {1, 3}
    assert not len(EMPTY.search("two", 10, fresh).items)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=20), min_size=1, max_size=5))
def test_any_text_with_a_word_finds_itself(texts):
    index = TextIndex.fit(texts)
    for item, text in enumerate(texts):
        items, scores = index.search(text, 5)
        assert (item in items) == index.vectors(np.array([item])).any()
        assert np.isfinite(scores).all()
