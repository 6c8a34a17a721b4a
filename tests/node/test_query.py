from urllib.parse import quote, quote_plus, unquote_to_bytes

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foretype_node.query import QueryError, parse


@given(st.text(), st.sampled_from([quote, quote_plus]))
def test_any_text_arrives_as_it_was_typed(text, encode):
    assert parse(f"q={encode(text)}".encode()).text == text


PIECES = [
    b"%",
    b"%2",
    b"%20",
    b"%3D",
    b"%0A",
    b"%c3%A1",
    b"%ff",
    b"\xc3\xa1",
    *b"+ = _ a ? ;".split(),
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES)).map(b"".join), st.sampled_from([b"", b"&limit=007"]))
def test_text_is_decoded_as_the_standard_library_does(text, limit):
    try:
        expected = unquote_to_bytes(text.replace(b"+", b" ")).decode()
    except UnicodeDecodeError:
        with pytest.raises(QueryError, match="not UTF-8"):
            parse(b"q=" + text + limit)
    else:
        assert parse(b"q=" + text + limit).text == expected


@pytest.mark.parametrize(
    ("written", "limit"), [("-3", -3), ("0" * 50 + "4", 4), ("9" * 5000, 999_999_999), ("0", 0)]
)
def test_any_whole_number_is_a_limit(written, limit):
    assert parse(f"limit={written}&q=a".encode()).limit == limit
