import pyarrow as pa
from hypothesis import example, given
from hypothesis import strategies as st

from foretype.snapshot.layout import AS_KEY
from foretype.text.keys import keys_of
from foretype.text.spelling import tidy_all
from foretype_builder.compiler.records import encode_records
from tests.library.brute_force import accents_of

TEXTS = st.text(st.sampled_from("aoeZ19  -'.+&’üÁầđß한の東\u0301") | st.characters(codec="utf-8"))


def record_of(text):
    """One phrase's record, and the (offset, accent) pairs in it, the slow and plain way."""
    shown, record, ending, accents = text.encode(), b"", b"\t", []
    for key in keys_of(text):
        if key.letters == shown.translate(AS_KEY):
            ending = b"\n"
        else:
            accents += [(len(record) + end, accent) for end, accent in sorted(accents_of(key))]
            record += key.letters + b"\n"
    return record + shown + ending, accents


@given(st.lists(TEXTS))
@example([])
@example(["Plain 1", "Müller-Thurgau", "men's T-shirt", "Áo thun", "C++", "東京 tower"])
def test_a_batch_gives_what_each_phrase_gives_alone(texts):
    texts = [*filter(None, tidy_all(texts))]
    expected = [*map(record_of, texts)]

    records, sizes, accents = encode_records(pa.array(texts, pa.string()))

    assert records == b"".join(record for record, _ in expected)
    assert sizes.tolist() == [len(record) for record, _ in expected]
    assert sorted(accents.tolist()) == sorted(
        (phrase, *accent) for phrase, (_, found) in enumerate(expected) for accent in found
    )
