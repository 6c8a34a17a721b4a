import pytest

from foretype_builder.languages import Language


@pytest.mark.parametrize(
    ("names", "words", "singulars"),
    [
        ([], "case cases box boxes", {"cases": "case", "boxes": "box"}),
        ([], "battery batteries movie movies", {"batteries": "battery", "movies": "movie"}),
        ([], "suit suite suites", {"suites": "suite"}),
        ([], "new news run running universe university plan planes", {}),
        (["spanish"], "casa caso color colores", {"colores": "color"}),
        (["german"], "schuh schuhe lampe lampen", {"schuhe": "schuh", "lampen": "lampe"}),
        (["vietnamese"], "áo iphone iphones", {"iphones": "iphone"}),
    ],
)
def test_only_plurals_have_a_singular(names, words, singulars):
    assert Language(names).singulars(set(words.split())) == singulars


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (["Dép đi trong nhà", "iPhone 13"], "vietnamese"),
        (["Funda para móvil", "Mesa de centro con cajón"], "spanish"),
        (["Die Cast Car", "La Roche Cream"], "english"),
        ([], "english"),
    ],
)
def test_a_site_s_texts_show_its_language_unless_one_is_named(texts, name):
    assert Language.of([], texts).names[0] == name
    assert Language.of(["german"], texts).names == ("german", "english")
