"""Asks about the unused columns that may matter: who searched, how often, and what is hidden.

Overlooking people or a status would publish what must not show, so those questions stop the build.
"""

import re
from collections.abc import Collection, Sequence
from itertools import islice

import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.reading import postgres
from foretype_builder.reading.cells import EMPTY, texts
from foretype_builder.reading.columns import (
    Choice,
    column_options,
    hint,
    is_client_id,
    is_passing_id,
)
from foretype_builder.reading.numbers import read_number
from foretype_builder.reading.roles import LIVE, NO, NO_CLIENT, QUERIES, YES, plain
from foretype_builder.reading.table import Table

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


_is_no_count = re.compile(
    r"^$|\b(id|no|nr|index|unnamed|rank|position|page|year|hour|status|code|ms|time|length)\b"
).search

SHOWING = re.compile(
    r"(artikel|produkt)?status|state|statut|stato|estado|trạng|visib.*|sichtbar.*|publish(ed)?"
    r"|publi(c|é|cado|cation)|veröffentlicht|activ[eo]|aktiv|actif|attivo|enabled?|online|live"
    r"|listed|show|display(ed)?|searchable|sal(e)?able|sellable|approved|released|公開.*|ステータス"
)
HIDING = re.compile(
    r"hid(e|den)|private|draft|archived?|deleted?|removed|disabled?|discontinued|inactive|retired"
    r"|un(published|listed)|excluded?|suppress(ed)?|embargo(ed)?|internal|recalled|versteckt"
    r"|gesperrt|gelöscht|inaktiv|oculto|masqué|非公開"
)
FILLERS = set(
    """
    is at on in from for to the only flag date product item listing online web website site shop
    store storefront frontend search results catalog catalogue menu sale channel approval lifecycle
    moderation publishing scope meta seo thái im katalog
    """.split()  # noqa: SIM905
)
"""What else a name may hold: `show_in_search` is about the product, and `tax_status` is not."""
OFF_THE_SITE = {"draft", "archived", "unpublished", "hidden", "private", "deleted", "inactive"}
OFF_THE_SITE |= {"disabled", "discontinued", "unlisted", "pending", "offline", "entwurf", "inaktiv"}
FEW_STATUSES = 12


def ask_about_people(table: Table, choice: Choice) -> None:
    """Raises if the floor would count searches or sessions while a column may name people."""
    chosen = choice.roles.get("client_id", [])
    if not all(map(is_passing_id, chosen)) or "users" in choice.roles:
        return
    unused = [c for c in _unused(table, choice) if not (chosen and is_passing_id(c))]
    suspects = [c for c in unused if is_client_id(QUERIES, c) or is_named_like_ids(c)]
    if not (suspects or chosen):
        suspects = [c for c, cells in _sample(table, unused).items() if _holds_ids(c, cells)]
    if suspects:
        raise ForetypeError(
            f"{table.name}: does {suspects[0]!r} say who searched? The privacy floor counts "
            f"people, so add {column_options('client_id', suspects[:1])} if it does, and "
            f"{column_options('client_id', chosen)} if it does not"
        )


def count_hints(table: Table, choice: Choice) -> list[str]:
    """Returns a question for each column of whole numbers, in a log that has no count."""
    if choice.roles.keys() & {"count", "users", "client_id"}:
        return []
    columns = _unused(table, choice) + choice.roles.get("clicks", [])
    named = [c for c in columns if not (table.headed and _is_no_count(" ".join(_lower_words(c))))]
    return [
        hint("count", column)
        for column, cells in _sample(table, named).items()
        if cells and all(any(n.is_integer() for n in read_number(c).values()) for c in cells)
    ]


def ask_about_hidden(table: Table, choice: Choice, named: Collection[str]) -> None:
    """Raises if an unused column, by its name and its cells, may keep products off the site.

    Once the user has named a role's columns, nothing is asked about that role.
    """
    unused = _unused(table, choice)
    roles = {column: role for column in unused if (role := _role_by_name(column))}
    for column, cells in _sample(table, [c for c in unused if c not in roles]).items():
        values = {cell.lower() for cell in cells}
        if len(values) <= FEW_STATUSES and values & LIVE and values & OFF_THE_SITE:
            roles[column] = "status"
    roles = {column: role for column, role in roles.items() if role not in named}
    for batch in table.read(list(roles), lambda broken: None) if roles else ():
        for column, role in roles.items():
            cells = texts(batch[column]).fill_null("").unique().to_pylist()
            found = (cell for cell in cells if _may_hide(role, column, cell.strip().lower()))
            if (cell := next(found, None)) is not None:
                chosen = choice.roles.get(role, [])
                raise ForetypeError(
                    f"{table.name}: does {column!r} say which products are hidden? It holds "
                    f"{cell[:30]!r}. Add {column_options(role, [*chosen, column])} if it does, and "
                    f"{column_options(role, chosen)} if it does not"
                )


def _role_by_name(column: str) -> str | None:
    words = _lower_words(column.rpartition(".")[2])
    for role, pattern in ("blocked", HIDING), ("status", SHOWING):
        others = [word for word in words if not pattern.fullmatch(word)]
        if len(others) < len(words) and all(w in FILLERS or SHOWING.fullmatch(w) for w in others):
            return role
    return None


def _may_hide(role: str, column: str, cell: str) -> bool:
    words, is_empty = _lower_words(column), cell in map(str.lower, EMPTY)
    if role == "blocked":
        return cell in YES or (words[-1] in ("at", "on", "date") and not is_empty)
    if plain(column) == "publishedat":
        return is_empty
    if any(re.search("status|visib|sichtbar|trạng|公開|ステータス", word) for word in words):
        return not is_empty and cell not in YES | LIVE
    return cell in NO or cell in OFF_THE_SITE or cell == "-1"


def _unused(table: Table, choice: Choice) -> list[str]:
    known = {*choice.played, *(column for columns in table.known.values() for column in columns)}
    return [column for column in table.columns if column not in known]


def _sample(table: Table, columns: Sequence[str]) -> dict[str, list[str]]:
    """Returns the filled cells of the first rows. A database's query is not run again for them."""
    if not columns or table.name == postgres.NAME:
        return {}
    return {
        column: [cell.strip() for cell in _first(batch[column]) if cell.strip()]
        for batch in islice(table.read(columns, lambda broken: None), 1)
        for column in columns
    }


def _first(cells: pa.Array) -> list[str]:
    return [*texts(cells[:SAMPLE_ROWS]).drop_null().to_pylist()]


def _lower_words(column: str) -> list[str]:
    return [word.lower() for word in _words(column)]


def is_named_like_ids(column: str) -> bool:
    """`shopperRef`, `amplitude_id` and `Kundennummer` are, and `query_id` and `user_agent` not."""
    name = " ".join(_words(column)).lower().replace("kunden", "kunde")
    if _NOT_IDS(name) or name == "id":
        return False
    found = _ends_in_id(name)
    return bool(_names_a_person(name) or (found and not THINGS & {*found[1].split()[-1:]}))


def _holds_ids(column: str, cells: list[str]) -> bool:
    """Whether the cells look like ids and repeat, as a row's own id never does."""
    words = _lower_words(column)
    cells = [cell for cell in cells if cell.lower() not in NO_CLIENT]
    shaped = [cell for cell in cells if words == ["id"] or _is_shaped_like_an_id(cell)]
    repeat = len({*shaped}) < len(shaped)
    return repeat and 2 * len(shaped) > len(cells) and THINGS.isdisjoint(words)
