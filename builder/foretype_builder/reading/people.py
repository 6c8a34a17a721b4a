"""Spots the columns of a log that may say who searched, so that the floor does not overlook one."""

import re
from collections.abc import Sequence

import pyarrow as pa

from foretype_builder.reading.cells import texts
from foretype_builder.reading.roles import NO_CLIENT

SAMPLE_ROWS = 2000

PEOPLE = set(
    """
    user visitor client customer member account shopper buyer person profile subscriber patron
    student employee patient contact actor who login session visit cookie fingerprint identity
    nutzer benutzer besucher kunde usuario usuário cliente utilisateur utente gebruiker klant
    """.split()  # noqa: SIM905
)
THINGS = set(
    """
    query search term keyword event request row record log trace span message insert hit click
    product item sku variant object doc document category collection brand page result index
    store shop site website app application stream property project tenant channel market view
    country region language locale campaign experiment test group type segment
    """.split()  # noqa: SIM905
)
"""What else has ids in a search log."""

_words = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*").findall
_ends_in_id = re.compile(
    r"(.*?)(?:^| )(?:[a-z]{,2}id|uuid|guid|hash|token|ip|e?mail)(?: hash| address)?"
).fullmatch
_names_a_person = re.compile(
    f"(?:.* )?(?:{'|'.join(PEOPLE)}) ?(?:id|key|ref|no|nr|number|nummer|code|name)?"
).fullmatch
_is_shaped_like_an_id = re.compile(
    r"[0-9a-f-]{16,}|\S+@\S+\.\w+|\d+(\.\d+){3}|[0-9a-f]*(:[0-9a-f]*){3,7}"  # with IP addresses
    r"|(GA\d\.\d\.)?\d{6,}\.\d{9,}|(u|user|visitor|client|cust|customer|anon)[-_]?\d+",
    re.IGNORECASE,
).fullmatch
_NOT_IDS = re.compile(r"\b(paid|valid|grid|bid|per|new|returning|is|has)\b").search


def is_named_like_ids(column: str) -> bool:
    """`shopperRef`, `amplitude_id` and `Kundennummer` are, and `query_id` and `user_agent` not."""
    name = " ".join(_words(column)).lower().replace("kunden", "kunde")
    if _NOT_IDS(name) or name == "id":
        return False
    found = _ends_in_id(name)
    return bool(_names_a_person(name) or (found and not THINGS & {*found[1].split()[-1:]}))


def holding_ids(sample: pa.RecordBatch, columns: Sequence[str]) -> list[str]:
    """Returns the columns whose cells look like ids and repeat, as a row's own id never does."""
    found = []
    for column in columns:
        words = [word.lower() for word in _words(column)]
        cells = texts(sample[column][:SAMPLE_ROWS]).drop_null().to_pylist()
        cells = [cell for cell in cells if cell.strip().lower() not in NO_CLIENT]
        shaped = [cell for cell in cells if words == ["id"] or _is_shaped_like_an_id(cell)]
        repeat = len({*shaped}) < len(shaped)
        if repeat and 2 * len(shaped) > len(cells) and THINGS.isdisjoint(words):
            found.append(column)
    return found
