"""The parts that a column can play in each kind of input, and the names it usually goes by."""

from dataclasses import dataclass
from typing import Literal

Cells = Literal["text", "number", "day", "flags"]
NO_CLIENT = (
    *("", "-", "--", "?", "-1", "null", "(null)", "nil", "none", "(none)", "nan", "n/a", "na"),
    *("undefined", "unknown", "anonymous", "guest", "(not set)", "[object object]"),
    "00000000-0000-0000-0000-000000000000",
)
"""What logs and events hold in place of a client id, in lower case."""


@dataclass(frozen=True)
class Role:
    name: str
    cells: Cells
    usual: str
    """Other names, compared without case, spaces or punctuation. After a `>` come names that
    count only when none before it is there. Of `flags`, every column that matches is read."""
    near: str = ""
    """Names too unsure to act on, which the summary asks about."""


@dataclass(frozen=True)
class Kind:
    name: str
    roles: tuple[Role, ...]
    """The first is the text, and the only one required."""
    broken_share: float
    """More broken rows than this stop the build."""


QUERY_NAMES = (
    "query, queries, q, search query, search queries, user query, top queries, search term, "
    "search terms, search keyword, search keywords, search phrase, search string, search text, "
    "query text, keyword, keywords, local keywords, term, terms, từ khóa, Suchbegriff, "
    "Suchanfrage, consulta, requête"
)
COUNT_NAMES = (
    "count, cnt, searches, search count, query count, num searches, total searches, "
    "total unique searches, search volume, frequency, freq, impressions, Anzahl"
)
PASSING_IDS = "session id, session > ip, ip address, client ip, remote addr"
"""Ids of which one person has many."""

PHRASES = Kind(
    "phrases",
    (
        Role("text", "text", f"phrase, phrases, suggestion > {QUERY_NAMES}, name, title, word"),
        Role("weight", "number", f"score, popularity, {COUNT_NAMES}", "rank, priority, hits"),
    ),
    broken_share=0,
)

QUERIES = Kind(
    "queries",
    (
        Role("query", "text", f"{QUERY_NAMES} > search, text, phrase"),
        Role(
            "count",
            "number",
            f"{COUNT_NAMES} > event count, weight, volume, views, visits, sessions, n, total",
            "clicks, hits, score, popularity, popularity score",
        ),
        Role(
            "timestamp",
            "day",
            "date, day, datetime, event date, search date, query time, event time, "
            "event timestamp, searched at, created at, ts, dt, Datum, fecha, ngày "
            "> time, week, month",
        ),
        Role(
            "client_id",
            "text",
            "visitor id, user pseudo id, anonymous id, anon id, device id, cookie id, client, "
            "visitor, distinct id > user id, customer id, user token, uid, user, member id, "
            f"username, email, user email, customer email > {PASSING_IDS}",
            "cid, sid, account id, login",
        ),
        Role(
            "users",
            "number",
            "total users, unique users, distinct users, user count, users count, num users, "
            "unique visitors, visitors, nb uniq visitors, people, Nutzer insgesamt, "
            "total de usuarios, nombre total d'utilisateurs > active users, usuarios, utilisateurs",
        ),
        Role(
            "results",
            "number",
            "result count, results count, num results, n results, number of results, "
            "total results, search results, nb hits, num hits, total hits, num found "
            "> has results, results found",
            "hits, found",
        ),
    ),
    broken_share=0.02,
)

CATALOG = Kind(
    "catalog",
    (
        Role("name", "text", "title, product name, product title, item name > product, text"),
        Role("brand", "text", "brand name, brands, vendor > manufacturer, make, Marke, marca"),
        Role(
            "category",
            "text",
            "category name, categories > product type > type > product category, Kategorie",
        ),
        Role(
            "popularity",
            "number",
            "sales, sold, units sold, quantity sold, total sales, sales count, sold count "
            "> orders, purchases > views",
            "quantity, score, review count, reviews, n review, rating count",
        ),
        Role("id", "text", "product id, item id > handle > sku, asin"),
        Role(
            "barcode",
            "flags",
            "gtin, ean, upc, isbn, jan, ean13, gtin13, variant barcode, mpn, part number, "
            "manufacturer part number, GTIN UPC EAN or ISBN",
        ),
        Role("url", "text", "product url, link, product link, permalink"),
        Role(
            "image",
            "text",
            "image url, image link, image src > thumbnail, thumbnail url, cover link, cover, img",
        ),
        Role(
            "status",
            "flags",
            "product status, post status, published, is published, active, is active, enabled, "
            "is enabled, visible, is visible, product visible, visibility, visibility in catalog, "
            "product online",
            "state, published at",
        ),
        Role(
            "blocked",
            "flags",
            "is blocked, draft, is draft, hidden, is hidden, deleted, is deleted, archived, "
            "is archived, disabled, is disabled, unpublished, deleted at, archived at",
        ),
    ),
    broken_share=0.02,
)

KINDS = PHRASES, QUERIES, CATALOG
