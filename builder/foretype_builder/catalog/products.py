"""Reads catalogues into `products`, with one row for each product that is on sale.

shown, identity, id, source   its title as shown and as compared, and where it came from
brand, categories, suggested  what it adds to the suggestions
url, handle, image, tags      `handle` is its part of a link, such as Shopify's
popularity                    as a multiple of its catalogue's average
price, currency               what it costs today, and an ISO 4217 code
in_stock                      null, like a price, where the catalogue does not say
codes                         its SKUs, part numbers and barcodes, with its variations'
fields                        the joined cells that `--field` chose
"""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from foretype.blocklist import Blocklist
from foretype.text.spelling import MAX_LENGTH
from foretype_builder import tags
from foretype_builder.catalog import cells
from foretype_builder.catalog.hidden import OVERRULED, HiddenProducts
from foretype_builder.catalog.links import link_of
from foretype_builder.catalog.variations import CODES, TIES, fold_variations
from foretype_builder.exclusions import Exclusions
from foretype_builder.reading.cells import each_distinct, each_matching, unjoined
from foretype_builder.reading.dates import today
from foretype_builder.reading.loader import Input
from foretype_builder.reading.numbers import currency_of, read_currency
from foretype_builder.spelling import spell
from foretype_builder.summary import Tally
from foretype_builder.workspace import Workspace

TEXTS = pa.list_(pa.string())
CODES_OF_ROW = r"""
    list_concat([sku], string_split(barcode, chr(31))[2:-1:2]
        .array_to_string(';')
        -- Exported as a number: 4,006,381,333,931.0
        .regexp_replace(',(\d{3})\b|\.0\b', '\1', 'g').string_split_regex('[;|,]')
    )
    -- Shopify writes `gtin:` before a code, or an apostrophe that keeps it text in a spreadsheet.
    .list_transform(lambda code: regexp_replace(trim(code), '^(''|(gtin|ean|upc|isbn|asin):)', ''))
    -- Placeholders, and what a spreadsheet has rounded to 4.00638E+12.
    .list_filter(lambda code: NOT regexp_matches(code, '(?i)^(|0|-|n/?a|null|none|.*\de\+\d+)$'))
"""


def read_products(
    work: Workspace, inputs: Sequence[Input], exclusions: Exclusions
) -> HiddenProducts:
    """Reads catalogues, and returns the products that are not on sale.

    Leaves `products`, their `barcodes`, and `unpublished` with the identities of the rest.
    """
    work.db.execute(
        """CREATE TABLE items (
               text VARCHAR, brand VARCHAR, categories VARCHAR[], suggested VARCHAR[],
               popularity DOUBLE, id VARCHAR, url VARCHAR, image VARCHAR, tags VARCHAR[],
               hidden VARCHAR, handle VARCHAR, price DOUBLE, currency VARCHAR, in_stock BOOLEAN,
               sku VARCHAR, codes VARCHAR[], parent VARCHAR, item_group_id VARCHAR,
               variation_ids VARCHAR, store_view VARCHAR, fields VARCHAR, number BIGINT,
               source VARCHAR
           );
           CREATE SEQUENCE row_numbers"""
    )
    for catalog in inputs:
        rows = map(partial(_interpret, work), catalog.read(work.progress))
        work.load(
            "items",
            map(tags.with_tag_lists, rows),
            f"""{_trimmed("name")}, brand, categories, suggested, greatest(popularity, 0),
                {_ids("id")}, {_trimmed("url", "image")}, tags, hidden, {_trimmed("handle")},
                {_price(today())}, currency, in_stock, {_ids("sku")}, {CODES_OF_ROW},
                {_ids(*TIES)}, fields, nextval('row_numbers'), '{catalog.source.label}'""",
        )
        catalog.judge()
    tally = inputs[0].tally if inputs else Tally()
    work.progress("Tidying products")
    fold_variations(work, exclusions, tally)
    spell(work, "items", tally)
    _hide_changed(work, exclusions)
    _keep_distinct(work, tally)
    _list_barcodes(work)
    causes = work.batches(
        f"""SELECT id, arg_min(hidden, (hidden != '{OVERRULED}', hidden)) FROM unpublished
            WHERE id IS NOT NULL GROUP BY id"""
    )
    return HiddenProducts.of(
        row for batch in causes for row in zip(*batch.to_pydict().values(), strict=True)
    )


def drop_blocked(work: Workspace, blocklist: Blocklist) -> int:
    """Takes blocked rows out of `products`, so that no phrase comes of them, and counts them."""
    if not blocklist.term_count:
        return 0
    work.db.execute("CREATE TABLE blocked_products (product UBIGINT)")
    batches = work.batches("SELECT product, shown, brand FROM products")
    work.load("blocked_products", work.map(partial(_blocked, blocklist), batches))
    return int(work.value("DELETE FROM products WHERE product IN (FROM blocked_products)"))


def _blocked(blocklist: Blocklist, batch: pa.RecordBatch) -> pa.RecordBatch:
    hidden = blocklist.hides_products(batch["shown"].to_pylist(), batch["brand"].to_pylist())
    return batch.select(["product"]).filter(pa.array(hidden, pa.bool_()))


def _interpret(work: Workspace, rows: pa.RecordBatch) -> pa.RecordBatch:
    names = each_matching(rows["name"], "[&<]", cells.decoded)
    status = partial(cells.hiding_status, also_live=work.settings.live_statuses)
    links = rows["url"]
    if template := work.settings.url_template:
        made = each_distinct(
            rows["linked"], lambda joined: link_of(template, dict(unjoined(joined))), pa.string()
        )
        links = pc.coalesce(made, links)
    return pa.record_batch(
        {name: rows[name] for name in rows.schema.names}
        | {
            "name": each_matching(names, f"(?s)^.{{{MAX_LENGTH + 1}}}", cells.shortened),
            "brand": each_distinct(rows["brand"], cells.brand_of, pa.string()),
            "categories": each_distinct(rows["category"], cells.categories_of, TEXTS),
            "suggested": each_distinct(rows["suggested"], cells.suggested_of, TEXTS),
            "url": links,
            "image": each_matching(rows["image"], r"[,;|\[]", cells.image_of),
            "currency": pc.coalesce(
                each_distinct(rows["price_text"], currency_of, pa.string()),
                each_distinct(rows["currency"], read_currency, pa.string()),
                pa.scalar(work.settings.currency, pa.string()),
            ),
            "in_stock": each_distinct(rows["in_stock"], cells.is_in_stock, pa.bool_()),
            "hidden": pc.coalesce(
                each_distinct(rows["status"], status, pa.string()),
                each_distinct(rows["blocked"], cells.hiding_flag, pa.string()),
            ),
        }
    )


def _trimmed(*columns: str) -> str:
    return ", ".join(f"nullif(trim({column}), '')" for column in columns)


def _ids(*columns: str) -> str:
    """A dataframe writes `31.0` in a column with gaps, which must still find the product `31`."""
    return ", ".join(rf"regexp_replace({_trimmed(c)}, '^(\d+)\.0$', '\1')" for c in columns)


def _price(day: int) -> str:
    """SQL for the sale price while its dates allow, and otherwise the usual one."""
    is_on = f"{day} BETWEEN coalesce(sale_start, {day}) AND coalesce(sale_end, {day})"
    return f"least(if(price >= 0, price, NULL), if(sale_price > 0 AND {is_on}, sale_price, NULL))"


def _list_barcodes(work: Workspace) -> None:
    """Makes `barcodes`: the numbers among the codes, which are no personal data when logged."""
    work.db.execute(
        r"""CREATE VIEW barcodes AS
            SELECT identity,
                   array_to_string(codes, ';').regexp_replace('[^\p{Nd}\pZ./-]+', ';', 'g')
                       AS barcode
            FROM products WHERE len(codes) > 0"""
    )


def _hide_changed(work: Workspace, exclusions: Exclusions) -> None:
    """An export may be older than a recall or a renaming that the live worker has stored."""
    if len(exclusions.products):
        work.create("changed", exclusions.products)
        work.db.execute(
            f"""UPDATE items SET hidden = coalesce(hidden, '{OVERRULED}') FROM (
                   SELECT DISTINCT id, text FROM items_spelled o JOIN changed c USING (id)
                   WHERE o.identity IS DISTINCT FROM c.identity
               ) stale WHERE (items.id, items.text) = (stale.id, stale.text)"""
        )


def _keep_distinct(work: Workspace, tally: Tally) -> None:
    """Rows with one name are one product, unless their ids differ.

    Where there is no id, the link tells them apart, or else the brand.
    """
    work.db.execute(
        f"""CREATE TABLE unpublished AS
            SELECT identity, id, hidden FROM items_spelled WHERE hidden IS NOT NULL;

            -- Catalogues count in their own units, so each is measured against its own average.
            CREATE VIEW published AS
            SELECT o.* REPLACE (coalesce(popularity / nullif(average, 0), 0) AS popularity),
                   hash(identity, coalesce(id, url, brand)) AS product
            FROM items_spelled o
            JOIN (SELECT source, avg(popularity)::FLOAT AS average FROM items GROUP BY source)
                USING (source)
            ANTI JOIN unpublished u ON u.identity = o.identity AND u.id = o.id
            WHERE o.hidden IS NULL;

            CREATE TABLE listed_twice AS
            SELECT product, count(*) AS times FROM published GROUP BY product HAVING times > 1;

            CREATE TABLE products AS
            SELECT * EXCLUDE (text, hidden) FROM published ANTI JOIN listed_twice USING (product);

            INSERT INTO products BY NAME
            WITH twins AS (FROM published SEMI JOIN listed_twice USING (product))
            SELECT * FROM (
                SELECT * EXCLUDE (text, hidden, tags, price, currency, in_stock, codes)
                FROM twins QUALIFY row_number() OVER (
                    PARTITION BY product
                    ORDER BY popularity DESC, shown, source, brand, categories, url, image, fields
                ) = 1
            )
            JOIN (
                SELECT product, {tags.UNION} AS tags, {CODES} AS codes, min(price) AS price,
                       arg_min(currency, (price, currency)) AS currency,
                       bool_or(in_stock) AS in_stock
                FROM twins GROUP BY ALL
            ) USING (product);

            DROP TABLE items; DROP TABLE items_spellings"""
    )
    hidden = work.db.execute(
        "SELECT hidden, count(*) AS rows FROM unpublished GROUP BY ALL ORDER BY rows DESC, hidden"
    ).fetchall()
    for place, (cause, rows) in enumerate(hidden):
        tally.removed[f"not published ({cause if place < 5 else 'others'})"] += rows
    products = work.value("SELECT count(*) FROM products")
    tally.merged["listed twice"] += (
        tally.rows - tally.removed.total() - tally.merged.total() - products
    )
    if hidden and not products:
        tally.note("no product is published: if a status means on sale, add --live-status VALUE")
