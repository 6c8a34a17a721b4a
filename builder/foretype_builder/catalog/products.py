"""Reads catalogues into one row for each product that is on sale."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from foretype_builder import tags
from foretype_builder.catalog import cells
from foretype_builder.catalog.hidden import OVERRULED, HiddenProducts
from foretype_builder.exclusions import Exclusions
from foretype_builder.reading.cells import each_distinct
from foretype_builder.reading.loader import Input
from foretype_builder.spelling import spell
from foretype_builder.summary import Tally
from foretype_builder.workspace import Workspace

TEXTS = pa.list_(pa.string())


def read_products(
    work: Workspace, inputs: Sequence[Input], exclusions: Exclusions
) -> HiddenProducts:
    """Makes `products`, and `unpublished` with the identities of the rest, which it returns too."""
    work.db.execute(
        """CREATE TABLE offers (
               text VARCHAR, brand VARCHAR, categories VARCHAR[], suggested VARCHAR[],
               popularity DOUBLE, id VARCHAR, url VARCHAR, image VARCHAR, tags VARCHAR[],
               hidden VARCHAR, barcode VARCHAR, source VARCHAR
           )"""
    )
    for catalog in inputs:
        rows = map(partial(_interpret, work), catalog.read(work.progress))
        work.load(
            "offers",
            map(tags.with_tag_lists, rows),
            f"""nullif(trim(name), ''), brand, categories, suggested, coalesce(popularity, 0),
                nullif(trim(id), ''), nullif(trim(url), ''), nullif(trim(image), ''), tags,
                hidden, barcode, '{catalog.source.label}'""",
        )
        catalog.judge()
    tally = inputs[0].tally if inputs else Tally()
    work.progress("Tidying products")
    _set_barcodes_aside(work)
    _absorb_variants(work, tally)
    spell(work, "offers", tally)
    _hide_changed(work, exclusions)
    _keep_distinct(work, tally)
    causes = work.batches(
        f"""SELECT id, arg_min(hidden, (hidden != '{OVERRULED}', hidden)) FROM unpublished
            WHERE id IS NOT NULL GROUP BY id"""
    )
    return HiddenProducts.of(
        row for batch in causes for row in zip(*batch.to_pydict().values(), strict=True)
    )


def _interpret(work: Workspace, rows: pa.RecordBatch) -> pa.RecordBatch:
    names = rows["name"]
    escaped = pc.match_substring_regex(names, "[&<]").fill_null(False)
    plain = each_distinct(names.filter(escaped), cells.decoded, pa.string())
    status = partial(cells.hiding_status, also_live=work.settings.live_statuses)
    return pa.record_batch(
        {name: rows[name] for name in ("popularity", "id", "url", "image", "tags", "barcode")}
        | {
            "name": pc.replace_with_mask(names, escaped, plain),
            "brand": each_distinct(rows["brand"], cells.brand_of, pa.string()),
            "categories": each_distinct(rows["category"], cells.categories_of, TEXTS),
            "suggested": each_distinct(rows["suggested"], cells.suggested_of, TEXTS),
            "hidden": pc.coalesce(
                each_distinct(rows["status"], status, pa.string()),
                each_distinct(rows["blocked"], cells.hiding_flag, pa.string()),
            ),
        }
    )


def _set_barcodes_aside(work: Workspace) -> None:
    """Keeps only the numbers, which show that a logged number is no personal data."""
    work.db.execute(
        r"""CREATE TABLE barcodes AS
            SELECT id, barcode
                -- Exported as a number: 4,006,381,333,931.0
                .regexp_replace(',(\d{3})\b|\.0\b', '\1', 'g')
                .regexp_replace('[^\p{Nd}\pZ./-]+', ';', 'g') AS barcode
            FROM offers WHERE barcode IS NOT NULL AND hidden IS NULL;

            ALTER TABLE offers DROP barcode"""
    )


def _absorb_variants(work: Workspace, tally: Tally) -> None:
    """A row with an id and no name is a size or colour of the product with that id."""
    work.db.execute(
        f"""UPDATE offers SET tags = list_concat(offers.tags, variants.tags) FROM (
                SELECT id, source, {tags.UNION} AS tags FROM offers
                WHERE text IS NULL AND tags IS NOT NULL AND hidden IS NULL GROUP BY id, source
            ) variants
            WHERE (offers.id, offers.source) = (variants.id, variants.source)"""
    )
    tally.merged["variant rows"] += work.value("DELETE FROM offers WHERE text IS NULL")


def _hide_changed(work: Workspace, exclusions: Exclusions) -> None:
    """An export may be older than a recall or a renaming that the live worker has stored."""
    if len(exclusions.products):
        work.create("changed", exclusions.products)
        work.db.execute(
            f"""UPDATE offers SET hidden = coalesce(hidden, '{OVERRULED}') FROM (
                   SELECT DISTINCT id, text FROM offers_spelled o JOIN changed c USING (id)
                   WHERE o.identity IS DISTINCT FROM c.identity
               ) stale WHERE (offers.id, offers.text) = (stale.id, stale.text)"""
        )


def _keep_distinct(work: Workspace, tally: Tally) -> None:
    """Rows with one name are one product, unless their ids differ."""
    work.db.execute(
        f"""CREATE TABLE unpublished AS
            SELECT identity, id, hidden FROM offers_spelled WHERE hidden IS NOT NULL;

            -- Catalogues count in their own units, so each is measured against its own average.
            CREATE VIEW published AS
            SELECT o.* REPLACE (coalesce(popularity / nullif(average, 0), 0) AS popularity),
                   hash(identity, id) AS product
            FROM offers_spelled o
            JOIN (SELECT source, avg(popularity)::FLOAT AS average FROM offers GROUP BY source)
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
                SELECT * EXCLUDE (text, hidden, tags) FROM twins QUALIFY row_number() OVER (
                    PARTITION BY product
                    ORDER BY popularity DESC, shown, source, brand, categories, url, image
                ) = 1
            )
            JOIN (SELECT product, {tags.UNION} AS tags FROM twins GROUP BY ALL) USING (product);

            DROP TABLE offers; DROP TABLE offers_spellings"""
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
