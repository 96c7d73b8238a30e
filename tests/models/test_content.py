import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.models.content import Content, ContentModel, Document
from eigenlink.models.content.model import MENTIONS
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


def documents(texts):
    return [Document(*text.split("\n")) for text in texts]


def fitted(texts, items=None):
    return repacked(ContentModel.fit(documents(texts), items))


MODEL, EMPTY = fitted(PAGES), fitted([])
INDEX = Content(MODEL)


def fresh_with(texts, model=MODEL, **options):
    content = Content(model, **options)
    write(content, texts)
    return content


def write(content, texts):
    for item, words in zip(texts, content.model.describe(documents(texts.values())), strict=True):
        content.put(item, words)


def cosines(content, source, items):
    words, _ = content.cosines(np.array([source]), np.ones((1, 1), np.float32), np.array(items))
    return words[0]


def mentioned(content, item):
    edges = content.relations.leaving([item])[0]
    return set(edges["item"][edges["kind"] == MENTIONS].tolist())


def test_a_search_finds_the_word_first_and_then_its_synonym():
    items = INDEX.search("car", 10).items
    assert (set(items[:2]), set(items[2:])) == ({0, 3}, {1, 2})


@pytest.mark.parametrize("query", ["", "  ?! ", "qzxwvk jjqpf", "\ud800"])
def test_gibberish_finds_nothing(query):
    assert not len(fresh_with({20: "Tyres"}).search(query, 10).items)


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
    assert list(Content(fitted(titles)).search(query, 3).items) == [item]
    assert list(fresh_with(dict(enumerate(titles)), EMPTY).search(query, 3).items) == [item]


def test_a_large_catalogue_finds_rare_title_words_and_topics():
    rng = np.random.default_rng(0)
    words = rng.integers(20, size=(3000, 6)) + 20 * (np.arange(3000) % 60)[:, None]
    texts = [f"id{item}\n" + " ".join(f"w{word}" for word in row) for item, row in enumerate(words)]
    texts[7] += " id8 id8 id8 " + " ".join(f"x{word}" for word in range(600))
    index = Content(fitted(texts))
    for item in (7, 8, 2999):
        assert index.search(f"id{item}", 5).items[0] == item
    assert set(index.search("w25", 50).items) == set(range(1, 3000, 60))


@pytest.mark.parametrize("texts", [[], [""], ["Jobs"], ["Jobs"] * 5, ["", "a", "Jobs", "b", "!"]])
def test_tiny_catalogues(texts):
    index = Content(fitted(texts))
    assert list(index.search("job", 9).items[: texts.count("Jobs")]) == [
        item for item, text in enumerate(texts) if text == "Jobs"
    ]
    lengths = np.linalg.norm(index.vectors(np.arange(len(texts) + 2)), axis=1)
    assert lengths == pytest.approx([*(int(text.isalpha()) for text in texts), 0, 0], abs=1e-5)


def test_a_later_text_is_described_as_the_fit_would():
    later = fresh_with({20 + item: text for item, text in enumerate(PAGES)})
    items = np.arange(len(PAGES))
    np.testing.assert_allclose(later.vectors(items + 20), INDEX.vectors(items), atol=1e-6)
    np.testing.assert_allclose(cosines(later, 21, items), cosines(INDEX, 1, items), atol=1e-3)


def test_words_newer_than_the_fit_make_texts_alike():
    fresh = fresh_with({0: "Zebrafish genome", 1: "Zebrafish genome atlas", 2: "Tax forms"}, EMPTY)
    alike, other = cosines(fresh, 0, [1, 2])
    assert alike > 0.5 > other


def test_a_fresh_text_replaces_the_fitted_one():
    fresh = fresh_with({0: "Sugar cake", 3: ""})
    assert set(fresh.search("car", 10).items) == {1, 2}
    assert 0 in fresh.search("bread", 10).items
    write(fresh, {0: "Kayaks"})
    assert 0 not in fresh.search("bread", 10).items
    assert list(fresh.search("kayak", 10).items) == [0]


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Mercury (planet) | Our site", "The orbit of MERCURY is short."),
        ("Crème brûlée", "Two creme brulees, please"),
        ("東京の天気", "今日は東京の天気を見ます"),
        ("Нижний Новгород", "Поезд в нижний новгород"),
    ],
)
def test_a_text_mentions_a_title_in_any_script(title, text):
    model = fitted([title, "Venus | Our site", f"Notes | Our site\n{text} Our site"])
    assert mentioned(Content(model), 2) == mentioned(fresh_with({9: f"\n{text}"}, model), 9) == {0}


def test_an_ordinary_word_or_a_menu_entry_is_no_mention():
    texts = [
        f"Table of contents. {'Some code. ' * (n < 10)}{'Tapirs, and the code module' * (n < 3)}"
        for n in range(100)
    ]
    titles = ["code", "Table of contents", "Tapirs", "Code module"]
    content = Content(fitted([*titles, *(f"\n{text}" for text in texts)]))
    assert (mentioned(content, 4), mentioned(content, 9)) == ({2, 3}, set())


def test_a_hidden_item_shapes_no_search_and_no_other_item():
    pages = [*documents(PAGES), Document("Oven", "Bread recipe for a car", is_hidden=True)]
    content = Content(ContentModel.fit(pages))
    found, plain = (dict(zip(*each.search("oven", 20), strict=True)) for each in (content, INDEX))
    assert {item: found[item] for item in plain} == pytest.approx(plain, abs=1e-4)
    assert 9 not in content.relations.leaving(range(9))[0]["item"]
    assert cosines(content, 9, [5])[0] > 0


def test_only_items_with_a_text_take_room():
    items = np.arange(len(PAGES)) * 1000
    index = Content(fitted(PAGES, items.tolist()))
    assert len(index.model.vectors) == len(MODEL.vectors)
    assert list(index.search("car", 10).items) == list(INDEX.search("car", 10).items * 1000)
    assert index.vectors(items).tobytes() == INDEX.vectors(items // 1000).tobytes()
    assert not index.vectors(np.array([1, 99_999])).any()


def test_the_oldest_fresh_text_gives_way():
    fresh = fresh_with({1: "page one", 2: "page two"}, EMPTY, fresh_limit=2)
    write(fresh, {1: "page one again"})
    write(fresh, {3: "page three"})
    assert set(fresh.search("page", 10).items) == {1, 3}
    assert not len(fresh.search("two", 10).items)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=20), min_size=1, max_size=5))
def test_any_text_with_a_word_finds_itself(texts):
    index = Content(ContentModel.fit([Document(text=text) for text in texts]))
    for item, text in enumerate(texts):
        items, scores = index.search(text, 5)
        assert (item in items) == index.vectors(np.array([item])).any()
        assert np.isfinite(scores).all()


def test_a_shared_ordinal_makes_no_likeness_but_can_be_searched_for():
    titles = [f"{subject} lesson {n}" for subject in ("chess", "baking", "jazz") for n in range(20)]
    content, items = (
        Content(ContentModel.fit([Document(title) for title in titles])),
        np.array([4, 23]),
    )
    same_subject, same_number = cosines(content, 3, items)
    assert same_subject > 2 * same_number
    assert content.search("baking lesson 3", 1).items.tolist() == [23]
