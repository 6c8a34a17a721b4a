import random
import unicodedata

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from foretype.text.folding import fold, fold_all
from foretype.text.keys import WORD, keys_of, query_keys
from foretype.text.spelling import identity_all, tidy_all
from tests.support.snapshots import index_of


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("Men’s  T-Shirt Café", "mens t shirt cafe"),
        ("ＡＢＣ\u200b１２３", "abc123"),
        ("Łódź Đà Straße Ærø ıİ", "lodz da strasse aero ii"),
        ("ΟΔΌΣ", "οδοσ"),
        ("Ёлка йод", "елка йод"),
        ("أَحْمَد", "احمد"),
        ("ｶﾞﾑ", "がむ"),
        ("C++ & C#, 3,5mm .NET", "c++ & c# 3.5mm . net"),
        ("tree🎄top", "tree 🎄 top"),
        ("?!", ""),
    ],
)
def test_fold(text, key):
    assert fold(text) == key


@given(st.lists(st.text()))
def test_folding_many_is_folding_each(texts):
    assert fold_all(texts) == [*map(fold, texts)]


@given(st.text(st.characters(codec="utf-8"), max_size=20), st.sampled_from(["NFC", "NFD"]))
def test_the_unicode_form_never_matters(text, form):
    assert fold(unicodedata.normalize(form, text)) == fold(text)


def test_which_spellings_are_one_phrase():
    one = identity_all(tidy_all(["Hoà  Bình", "hòa bình", "ho\u0300a bi\u0300nh"]))
    assert len({*one}) == 1
    assert len({*identity_all(["dầu gội", "đầu gối", "dau goi"])}) == 3


@pytest.mark.parametrize("typed", ["", " ", "a", "é", "e\u0301", "ß", "a" * 257, "\ud800", "-- "])
def test_text_that_is_too_short_or_long_has_no_key(typed):
    assert query_keys(typed) == []


TYPED_AS = {
    "Nước mắm Phú Quốc": "nu nuo nuô nươ nươc nước nước_m nước_ma nước_mă nước_măm nước_mắm_phu",
    "hoàng gia": "ho hoa hòa hoà hoan hoàn hoàng",
    "닭갈비": "ㄷ 다 달 닭 닭ㄱ 닭가 닭갈 닭갋 닭갈비",
    "과자": "ㄱ 고 과 괒 과자",
    "カメラケース": "か かm かめ かめr かめら かめらk かめらけ かめらけー かめらけーs かめらけーす",
    'ארה"ב': 'ארה" ארה"ב ארה״ב ארהב',
    "3.5mm jack": "3. 3.5 3,5 3.5m 3.5mm_",
    "Rock'n'Roll T-Shirt": "rock rock' rock'n rockn rock_n rock'n'roll_t- rocknroll_tsh",
}


@pytest.mark.parametrize("phrase", TYPED_AS)
def test_an_input_method_never_loses_the_phrase(phrase):
    index = index_of([(phrase, 1)], shards=8)
    for typed in TYPED_AS[phrase].split():
        [found] = index.explain(typed.replace("_", " "))
        assert found.match == "start", typed


def test_typing_a_stored_phrase_never_loses_it():
    pieces = [*"aZéüßđờİςΣёйガｶ東한ก่ัकि्أَא1٣½™🎄🏽.,-'’/+#&%!(_\u200d\u0301ﬁ     "]
    chance = random.Random(1)
    texts = tidy_all(["".join(chance.choices(pieces, k=chance.randint(2, 7))) for _ in range(1500)])
    phrases = dict(zip(identity_all(texts), texts, strict=True)).values()
    index = index_of([(text, 1) for text in phrases], top=1500)
    for text in filter(fold, phrases):
        for typed in (text[:cut] for cut in range(1, len(text) + 1)):
            assert not query_keys(typed) or text in index.suggest(typed, 1500), (text, typed)


@given(st.text(st.sampled_from("aou123 .,-/'+#´üầđ한ㅏの東ｶﾞ\u0301\u200b\u00a0€กั  "), max_size=9))
def test_a_text_folds_to_the_words_that_its_pieces_do(text):
    """Completions are vetted on that ground, where each piece has one key."""
    pieces = [keys_of(piece) for piece in text.split(" ")]
    assume(all(len(keys) == 1 for keys in pieces))
    words = [word for [key] in pieces for word in WORD.findall(key.text)]
    assert all(WORD.findall(key.text) == words for key in keys_of(text))
