import tomllib
from importlib.resources import files

import pytest

from foretype.errors import ForetypeError
from foretype_builder.logs.offensive import word_list

SECTIONS = tomllib.loads(files("foretype_builder.logs").joinpath("offensive.toml").read_text())
LANGUAGES = [name for name in SECTIONS if name not in ("shared", "innocent")]

OFFENSIVE = """
    free PORN, blow-job, big dick, coon jokes, nude photos, moby dick porn, moby dick dick,
    pedo stories, arschloch, puta madre, vaffanculo, kurwa, siktir git, порно, 色情电影,
    黑色情侣色情, 无码口交, セックス動画, 씨발, phim khiêu dâm, địt nhau, dit me, video bokep,
    ngentot, free pоrn, free ρorn, p o r n, f.u.c.k you, b i g d i c k, пoрнo, 色❤情
"""
INNOCENT = """
    maine coon, moby dick, dick's sporting goods, grease nipple, sofa cum bed, pussy willow,
    nude heels, cornhole bags, hooker furniture, blue tit, homo deus, fica score, essex, h-e-b,
    martillo, cadena maciza, piña colada, pina colada, pompa acqua, pistola silicone, manico scopa,
    torneira cozinha, p'tit déjeuner, pédale vélo, schiesser pyjama, asbak, jajko, odun sobası,
    凳子靠背垫, 靠腰垫记忆棉, 宠物剃毛器, 黑色情侣装, 24口交换机, 妈妈的礼物, 鸡肉棒, 手机八核,
    ユニセックス, ピアス フック, ノルディック, ランジェリー, ラバーマット, 유모차, شعر, хрен, сор,
    cúm, quả bưởi, lon bia, du lich, semen putih, s.h.i.e.l.d, m o b y d i c k
"""
EVERYDAY = {
    "danish": "slut, seks stole",
    "dutch": "muts, pot, poppen, gras maaien, naaien",
    "english": "garden hoe, butt hinge, hard core, panties",
    "finnish": "muna, pipari, tavara",
    "french": "pédale, tapette à mouche, retard de livraison, chili con carne",
    "german": "dick gefüttert, rosette, pute",
    "italian": "pompa acqua, sega, pesce, guanto, rape rosse",
    "norwegian": "pute",
    "polish": "jajko, suka",
    "portuguese": "torneira, cerveja, saco, frango assado",
    "romanian": "cum se face",
    "spanish": "martillo, café con leche, concha",
    "swedish": "slut i lager, sex stolar, sås, fan",
    "turkish": "top, odun, takma kirpik, şişme yatak, mal, ülker, hayvan, sık",
    "vietnamese": "cum cam, con cu",
}


def found(texts, *languages):
    texts = [text.strip() for text in texts.split(",")]
    return dict(zip(texts, map(bool, word_list(languages).find_all(texts)), strict=True))


def test_offensive_words_are_found_in_any_language_and_disguise():
    assert [text for text, is_found in found(OFFENSIVE).items() if not is_found] == []


def test_innocent_queries_stay():
    assert [text for text, is_found in found(INNOCENT).items() if is_found] == []


@pytest.mark.parametrize("language", EVERYDAY)
def test_naming_a_language_keeps_its_everyday_words(language):
    assert [
        text for text, is_found in found(EVERYDAY[language], language).items() if is_found
    ] == []


def test_no_list_overrules_the_everyday_words_of_a_named_language():
    everyday = ",".join(SECTIONS[name].get("everyday", "") for name in LANGUAGES)
    assert [text for text, is_found in found(everyday, *LANGUAGES).items() if is_found] == []


def test_a_word_with_two_meanings_follows_the_languages_named():
    assert found("gros con, slut") == {"gros con": False, "slut": True}
    assert found("gros con, slut", "french") == {"gros con": True, "slut": True}
    assert not any(found("gros con, slut", "french", "spanish", "swedish").values())


def test_an_unknown_language_is_refused():
    with pytest.raises(ForetypeError, match=r"--language innocent: .* indonesian, .* vietnamese"):
        word_list(("innocent",))
