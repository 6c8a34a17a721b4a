"""The parts that a column can play in each kind of input, and the names it usually goes by."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from foretype_builder.reading.cells import COLOUR_CODE

Cells = Literal["text", "number", "count", "price", "day", "flags"]
"""A count is a number that is likely to be whole, so `1,200` has one reading."""
NO_CLIENT = (
    *("", "-", "--", "?", "-1", "null", "(null)", "nil", "none", "(none)", "nan", "n/a", "na"),
    *("undefined", "unknown", "anonymous", "guest", "(not set)", "[object object]"),
    "00000000-0000-0000-0000-000000000000",
)
"""What logs and events hold in place of a client id, in lower case."""

YES = {"true", "t", "yes", "y", "1", "1.0", "ja", "wahr", "x"}
NO = {"false", "f", "no", "n", "0", "0.0", "nein", "falsch"}
LIVE = {"active", "publish", "published", "enabled", "visible", "live", "public", "online"}
LIVE |= {"available", "approved", "listed", "in stock", "instock", "out of stock", "new", "used"}
LIVE |= {"search", "catalog, search", "catalogue, search", "katalog, suche"}  # a visibility
"""The statuses of a product that is on the site."""


def plain(name: str) -> str:
    """A column's name as it is compared: without case, spaces or punctuation."""
    name = unicodedata.normalize("NFKC", re.sub(COLOUR_CODE, "", name[:200]))
    return "".join(filter(str.isalnum, name.casefold()))


@dataclass(frozen=True)
class Role:
    name: str
    cells: Cells
    usual: str
    """Other names, compared without case, spaces or punctuation. After a `>` come names that
    count only when none before it is there. Of `flags`, every column that matches is read."""
    near: str = ""
    """Names too unsure to act on, which the summary asks about."""
    is_optional: bool = False
    """Whether a row does without a cell that cannot be read. Otherwise the row is broken."""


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
            "count",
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
            "count",
            "total users, unique users, distinct users, user count, users count, num users, "
            "unique visitors, visitors, nb uniq visitors, people, Nutzer insgesamt, "
            "total de usuarios, nombre total d'utilisateurs > active users, usuarios, utilisateurs",
        ),
        Role(
            "results",
            "count",
            "result count, results count, num results, n results, number of results, "
            "total results, search results, nb hits, num hits, total hits, num found "
            "> has results, results found",
            "hits, found",
        ),
        Role(
            "clicks", "count", "click count, num clicks, result clicks, clicked", is_optional=True
        ),
        Role(
            "orders",
            "count",
            "order count, purchases, ecommerce purchases, transactions > conversions, converted",
            is_optional=True,
        ),
        Role("market", "text", "market"),  # read only with --market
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
            "count",
            "sales, sold, units sold, quantity sold, total sales, sales count, sold count "
            "> orders, purchases > views",
            "quantity, score, review count, reviews, n review, rating count",
            is_optional=True,
        ),
        Role("id", "text", "product id, item id > handle, url handle > sku, asin"),
        Role("handle", "text", "url handle, slug, url key"),
        Role(
            "sku", "text", "variant sku, product code, item number, article number, Artikelnummer"
        ),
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
            "image url, image link, image src, product image url > images, image urls "
            "> thumbnail, thumbnail url, cover link, cover, img",
        ),
        Role(
            "price",
            "price",
            "current price, final price, selling price, Preis, prix, precio, giá > regular price, "
            "variant price, retail price > list price, original price",
            is_optional=True,
        ),
        Role("sale_price", "price", "special price, discounted price", is_optional=True),
        Role("sale_start", "day", "special from date", is_optional=True),
        Role("sale_end", "day", "special to date", is_optional=True),
        Role("currency", "text", "currency code, price currency, Währung"),
        Role(
            "in_stock",
            "text",
            "is in stock, availability, stock status > available, is available > stock, "
            "stock quantity, stock level, quantity in stock, inventory, inventory quantity",
            "qty",
        ),
        Role("parent", "text", "parent id, parent product id, parent sku"),
        Role("item_group_id", "text", "item group"),
        Role("variation_ids", "text", "child skus"),
        Role("store_view", "text", "store view code"),
        Role(
            "status",
            "flags",
            "product status, post status, published, is published, active, is active, enabled, "
            "is enabled, visible, is visible, product visible, visibility, visibility in catalog, "
            "visibility in catalogue, catalog visibility, product online, "
            "published on online store",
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
