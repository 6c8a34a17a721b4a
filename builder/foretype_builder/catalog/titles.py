"""The grammar of a product's title: its clauses, where a phrase may start and end, and variants.

Speck - CandyShell Grip Case for Apple iPhone 6 Plus - Pink
brand   name            head     purpose               colour
"""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from foretype.text.characters import UNSPACED
from foretype_builder.languages import Language

COLOURS = """
    black white grey gray red blue green yellow orange pink purple brown beige navy teal turquoise
    silver gold violet ivory khaki burgundy charcoal magenta clear transparent multicolor
    đen trắng xám đỏ xanh vàng hồng tím nâu  schwarz weiß grau rot blau grün gelb rosa braun silber
    negro negra blanco blanca gris rojo roja azul verde amarillo  noir blanc rouge bleu vert jaune
    nero bianco rosso  preto branco vermelho  zwart wit rood blauw  hitam putih merah biru
    черный чёрный белый серый красный синий  ブラック ホワイト レッド ブルー 黑色 白色 红色 蓝色
""".split()  # noqa: SIM905
UNITS = """
    gb tb mb mm cm m km ml l g gr kg mg oz lb lbs ft feet inch inches w v mah qt pc pcs pk pack
    piece pieces count ct
""".split()  # noqa: SIM905
MEASURE = rf"\d[\d.,x]*[ -]?(?:{'|'.join(UNITS)})\b"
ARTICLES = "a", "an", "the"
"""Titles use these as letters too, as in `Type A`, so none shows that a phrase has ended."""

_COLOUR = f"(?:{'|'.join(COLOURS)})"
_LABEL = "size|größe|talla|taille|cỡ"
_NAMED = rf"{MEASURE}(?:/{MEASURE})?|(?:{_LABEL}) \S+|màu \pL+(?: \pL+)?"
_SIZE = r"x{0,3}[sl]|\dxl|m|small|medium|large"
_SHADES = rf"(?:\pL+[ /]){{0,2}}{_COLOUR}(?:/[\pL /]{{1,24}})?"
VARIANT = (
    rf"(?i)(?:(?: [-–/|] |, | ?\()(?:{_SHADES}|{_NAMED}|{_SIZE})\)?(?: \([^()]{{1,24}}\))?"
    rf"| (?:{_NAMED})| {_COLOUR}(?: (?:{_SIZE}))?)+$"
)
"""For SQL: the end of a title that only gives a colour or a size, and perhaps a note on it."""
MAY_HAVE_VARIANT = (
    rf"(?:\)|{_COLOUR}|[ (](?:{_SIZE})|[\d., x-](?:{'|'.join(UNITS)}))$|/|(?:{_LABEL}|màu) "
)
"""Found in the lower case of each title with a VARIANT, at a tenth of the cost."""

SURE, LIKELY = 1.0, 0.5
CLAUSES = pa.schema(
    {
        "title": pa.int64(),
        "words": pa.list_(pa.string()),
        "opens": pa.list_(pa.float32()),
        "closes": pa.list_(pa.float32()),
        "head": pa.int32(),
        "purposes": pa.list_(pa.int32()),
    }
)

_MARKS = re.compile("[®™©]")
_DASH = re.compile(" [-–|] ")
_LABELS = re.compile(r"^(?:\s*[\[(【#][^\])】#]*[\])】#])*")
_tokens = re.compile(
    rf"(?P<measure>{MEASURE}|\d[\d.]*['’”\x22](?!\w))|(?P<word>\w[\w\u0300-\u036f\u0900-\u0e7f]*(?:['’&.+-]\w+)*\+*|&)|\S"
).finditer
_is_participle = re.compile(r"[a-z]{3,}[^e]ed").fullmatch
_has_digit = re.compile(r"\d").search
_is_unspaced = re.compile(f"[{UNSPACED}]").search
_is_foreign = re.compile(
    r"(?![b-df-hj-np-tv-x]{0,3}[aeiouy]{1,3}(ch|n[gh]|[cmnpt])?$)[ -~]+"
).fullmatch


class Clause(NamedTuple):
    """Words that no punctuation, measure or small word parts, other than a link such as `for`."""

    words: list[str]
    opens: list[float]
    closes: list[float]
    """For each word, how sure it is that a phrase may start, or end, with it."""
    head: int | None
    """In the clause that names the product, the place from 1 of the word for what it is."""
    purposes: list[int]
    """The places at which what it is for may start."""


def parse_titles(
    language: Language, brands: Collection[str], batch: pa.RecordBatch
) -> pa.RecordBatch:
    """Takes `title`, `text` and `category`, in lower case, and gives CLAUSES."""
    rows = [
        (title, *clause)
        for title, text, category in zip(*batch.to_pydict().values(), strict=True)
        for clause in _clauses(text, category or "", language, brands)
    ]
    return pa.record_batch([*zip(*rows, strict=True)] or [[]] * len(CLAUSES), CLAUSES)


def _clauses(
    title: str, category: str, language: Language, brands: Collection[str]
) -> Iterator[Clause]:
    """Yields the clauses of a title, less its labels and a brand that is set apart."""
    title = _LABELS.sub("", _MARKS.sub("", title)).strip()
    first, *rest = _DASH.split(title, maxsplit=1)
    parts = [*_split(rest[0] if rest and first in brands else title, language)]
    heads = [(place, head) for place, part in enumerate(parts) if (head := _head(*part, language))]
    # The first clause names the product, unless only a later one agrees with its category.
    agreeing = [
        (place, head)
        for place, head in heads
        if not language.head_first
        and len(noun := parts[place][0][head - 1]) > 3
        and noun in category
    ]
    named = dict((agreeing or heads)[:1])
    for number, (words, end) in enumerate(parts):
        closes = [_closes(word, after, language, brands) for word, after in pairwise(words)]
        opens = [_opens(before, language, brands) for before in words[:-1]]
        purposes = [place + 2 for place, word in enumerate(words) if word in language.purposes]
        purposes += [place + 1 for place in purposes if words[place - 1] in brands]
        yield Clause(words, [SURE, *opens], [*closes, end], named.get(number), purposes)


def _split(title: str, language: Language) -> Iterator[tuple[list[str], float]]:
    """Yields each clause's words, and how sure it is that they end a phrase."""
    words: list[str] = []
    for token in _tokens(f"{title} ."):
        word = token["word"]
        if word and (word in language.links or word not in language.small_words):
            if words or word not in language.links:
                words.append(word)
            continue
        while words and words[-1] in language.links:
            words.pop()
        if words:
            # `indoor and outdoor rug` and `cotton 40 cm cushion` go on.
            is_pause = word in language.conjunctions or word in ARTICLES or token[0] == "/"
            yield words, 0 if is_pause else LIKELY if token["measure"] else SURE
        words = []


def _closes(word: str, after: str, language: Language, brands: Collection[str]) -> float:
    if after in language.links or _is_unspaced(word):
        return SURE
    if language.head_first:
        is_name = after in brands or (language.names[0] == "vietnamese" and _is_foreign(after))
        return SURE if is_name or _has_digit(after) or after in COLOURS else 0
    return LIKELY if _has_digit(after) else 0


def _opens(before: str, language: Language, brands: Collection[str]) -> float:
    if before in brands or before in language.purposes or _is_unspaced(before):
        return SURE
    return LIKELY if _has_digit(before) or before in COLOURS else 0


def _head(words: list[str], end: float, language: Language) -> int | None:
    """Returns None for a clause that only leads up to the name, such as `Set of` or `Combo 2`."""
    if language.head_first:
        count = next((place for place, word in enumerate(words[:2], 1) if word.isdigit()), 0)
        return count + 1 if count < len(words) else None
    link = next((place for place, word in enumerate(words) if word in language.purposes), None)
    if link is None and end < SURE:
        return None
    name = words[:link]
    while name and (_has_digit(name[-1]) or name[-1] in COLOURS or _is_participle(name[-1])):
        name.pop()
    return len(name) or None
