"""What a catalogue's cells mean: statuses, stock, placeholders, lists and HTML."""

import html
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from foretype.text.folding import fold
from foretype.text.spelling import MAX_LENGTH, tidy_all
from foretype_builder.reading.cells import EMPTY, is_list, listed, unjoined
from foretype_builder.reading.numbers import read_number
from foretype_builder.reading.roles import LIVE, NO, YES, plain

CAN_BE_ORDERED = YES | {"instock", "available", "limitedavailability", "lowstock", "onlineonly"}
CAN_BE_ORDERED |= {"backorder", "onbackorder", "preorder", "presale", "auflager", "vorrätig"}
CAN_BE_ORDERED |= {"lieferbar", "enstock", "disponible", "cònhàng"}
SOLD_OUT = NO | {"outofstock", "soldout", "unavailable", "notavailable", "discontinued"}
SOLD_OUT |= {"ausverkauft", "nichtauflager", "nichtvorrätig", "nichtlieferbar", "épuisé"}
SOLD_OUT |= {"rupturedestock", "agotado", "hếthàng"}

PLACEHOLDERS = {
    fold(name)
    for name in """
        OEM, No brand, Nobrand, Non brand, Unbranded, Generic, No name, Noname, Unknown, None, Null,
        NaN, N/A, NA, TBD, Undefined, Not specified, Not applicable, Does not apply, Other, Others,
        Misc, Miscellaneous, Various, Various authors, Default, Default Category, Default Title,
        Root, Root Catalog, Root Category, All, All products, Uncategorized, Uncategorised, 0,
        Khác, Không có, Không thương hiệu, Không có thương hiệu, Đang cập nhật, Nhiều tác giả,
        Lĩnh vực khác, Markenlos, Sonstige, Sonstiges, Sin marca, Genérico, Otros, Sans marque,
        Tidak ada merek, Lainnya, ノーブランド, ノーブランド品, その他, 其他, 无品牌
    """.split(",")  # noqa: SIM905
} | {""}
ENTITY = re.compile(r"&#?\w+;")
STYLING = re.compile(r"</?(b|i|u|em|strong|small|sup|sub|span|font)( [^<>]*)?>", re.IGNORECASE)
BREAK = re.compile(r"<br ?/?>|</?p>", re.IGNORECASE)
NEXT_IMAGE = re.compile(r"\||[,;](?=\s|https?://|/)|(?<=\.(?:jpg|png|gif|peg|ebp))[,;]", re.I)
"""A comma alone parts nothing, as in `/w_100,h_100/a.jpg`."""
JOINED = re.compile(r" (&|and|und|et|y|e|và) ", re.IGNORECASE)


def decoded(text: str) -> str:
    """Twice, for exports that escape what was stored escaped. `R&B` and `cut&copy` stay."""
    text = BREAK.sub(" ", STYLING.sub("", text))
    for _ in range(2):
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def shortened(title: str) -> str:
    """Cuts a title that is too long to show at the end of a word, and marks the cut."""
    [title] = tidy_all([title])
    if len(title) <= MAX_LENGTH:
        return title
    words = title[:MAX_LENGTH].rpartition(" ")[0]
    kept = words if len(words) > MAX_LENGTH / 2 else title[: MAX_LENGTH - 1]
    return kept.rstrip(" ,;:-|/(") + "…"


def image_of(cell: str) -> str | None:
    """The first, if the cell lists several."""
    return next((NEXT_IMAGE.split(image, 1)[0] for image in listed(cell)), None)


def is_in_stock(cell: str) -> bool | None:
    """From a quantity, a truth or a word such as schema.org's. What can be ordered is in stock."""
    if quantity := read_number(cell):
        return max(quantity.values()) > 0
    word = plain(cell.rpartition("schema.org/")[2])
    return word in CAN_BE_ORDERED if word in CAN_BE_ORDERED | SOLD_OUT else None


def hiding_status(statuses: str, also_live: Collection[str]) -> str | None:
    """The cell that keeps a product off the site. An unknown status does, to be safe."""
    live = YES | LIVE | {""} | {*map(_word, also_live)}
    for name, cell in unjoined(statuses):
        cell = cell.strip()
        is_date = plain(name) == "publishedat"  # any date there means live
        is_live = cell not in EMPTY if is_date else _word(cell) in live
        if not is_live:
            return f"{name} is {cell[:30].lower() or 'empty'}"
    return None


def hiding_flag(flags: str) -> str | None:
    unset = NO | {cell.lower() for cell in EMPTY}
    cells = ((name, _word(cell)) for name, cell in unjoined(flags))
    return next((f"{name} is set" for name, cell in cells if cell not in unset), None)


def _word(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().lower().removesuffix(".")


@lru_cache(1 << 16)
def brand_of(cell: str) -> str | None:
    return next(iter(_real(listed(cell))), None)


@lru_cache(1 << 16)
def categories_of(cell: str) -> list[str]:
    """Every level of `Home > Kitchen`, the narrowest last. `I/O cards` is one level."""
    if is_list(cell):
        return _real([level for path in listed(cell) for level in decoded(path).split(">")])
    path = decoded(cell)
    # Names hold commas too, but one before the same root surely starts another path.
    root = re.split(r"[>|»/,]", path)[0].strip()
    path = re.sub(rf", ?(?={re.escape(root)} ?([>»/,]|$))", "|", path)
    is_path = path.count("/") > 1 or fold(path.partition("/")[0]) in PLACEHOLDERS
    levels = re.split(r"[>|»/]" if is_path else r"[>|»]| / ", path)
    return _real([name for level in levels for name in _names_in(level.strip())])


def _names_in(level: str) -> list[str]:
    """Commas part `Kettles, Gifts`, but not `Food, Drink & Tobacco`, `Pots, pans` or `1,5 l`."""
    first, *others = (name.strip() for name in re.split(r"(?<!\\),(?!\d)", level))
    goes_on = first[:1].isupper() and any(name[:1].islower() for name in others)
    is_one = goes_on or (others and JOINED.search(others[-1]) and not JOINED.search(first))
    return [name.replace("\\,", ",") for name in ([level] if is_one else [first, *others])]


def suggested_of(cells: str) -> list[str]:
    """A comma parts `Ann Lee, Bo Chan`, but not `Lee, Ann`."""
    values = []
    for _, cell in unjoined(cells):
        for value in re.split(r"[;|]", decoded("|".join(listed(cell)))):
            names = re.split(r",| & | - ", value)
            values += names if all(" " in name.strip() for name in names) else [value]
    return _real(values)


def _real(values: list[str]) -> list[str]:
    tidied = (" ".join(decoded(value).split()) for value in values)
    return list(dict.fromkeys(value for value in tidied if fold(value) not in PLACEHOLDERS))
