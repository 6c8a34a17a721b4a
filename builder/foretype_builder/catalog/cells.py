"""What a catalogue's cells mean: statuses, placeholders, lists and HTML."""

import html
import re
from collections.abc import Collection
from functools import lru_cache

from foretype.text.folding import fold
from foretype_builder.reading.cells import EMPTY, unjoined

YES = {"true", "t", "yes", "y", "1", "1.0", "ja", "wahr", "x"}
NO = {"false", "f", "no", "n", "0", "0.0", "nein", "falsch"}
LIVE = {"active", "publish", "published", "enabled", "visible", "live", "public", "online"}
LIVE |= {"available", "approved", "listed", "in stock", "instock", "out of stock", "new", "used"}
LIVE |= {"search", "catalog, search"}  # the visibility in WooCommerce and Magento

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


def decoded(text: str) -> str:
    """Twice, for exports that escape what was stored escaped. `R&B` and `cut&copy` stay."""
    text = BREAK.sub(" ", STYLING.sub("", text))
    for _ in range(2):
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def hiding_status(statuses: str, also_live: Collection[str]) -> str | None:
    """The cell that keeps a product off the site. An unknown status does, to be safe."""
    live = YES | LIVE | {""} | {status.lower() for status in also_live}
    for name, cell in unjoined(statuses):
        cell = cell.strip()
        is_date = fold(name).replace(" ", "") == "publishedat"  # any date there means live
        is_live = cell not in EMPTY if is_date else cell.lower() in live
        if not is_live:
            return f"{name} is {cell[:30].lower() or 'empty'}"
    return None


def hiding_flag(flags: str) -> str | None:
    unset = NO | {cell.lower() for cell in EMPTY}
    cells = ((name, cell.strip().lower()) for name, cell in unjoined(flags))
    return next((f"{name} is set" for name, cell in cells if cell not in unset), None)


@lru_cache(1 << 16)
def brand_of(cell: str) -> str | None:
    return next(iter(_real([cell])), None)


@lru_cache(1 << 16)
def categories_of(cell: str) -> list[str]:
    """Every level of `Home > Kitchen`, the narrowest last. `I/O cards` is one level."""
    path = decoded(cell)
    # Names hold commas too, so one starts another path only before the same root.
    root = re.split(r"[>|»/,]", path)[0].strip()
    path = re.sub(rf", ?(?={re.escape(root)} ?([>»/,]|$))", "|", path)
    is_path = path.count("/") > 1 or fold(path.partition("/")[0]) in PLACEHOLDERS
    return _real(re.split(r"[>|»/]" if is_path else r"[>|»]| / ", path))


def suggested_of(cells: str) -> list[str]:
    """A comma parts `Ann Lee, Bo Chan`, but not `Lee, Ann`."""
    values = []
    for _, cell in unjoined(cells):
        for value in re.split(r"[;|]", decoded(cell)):
            names = re.split(r",| & | - ", value)
            values += names if all(" " in name.strip() for name in names) else [value]
    return _real(values)


def _real(values: list[str]) -> list[str]:
    tidied = (" ".join(decoded(value).split()) for value in values)
    return list(dict.fromkeys(value for value in tidied if fold(value) not in PLACEHOLDERS))
