"""Folds sizes and colours into their product, whichever way a catalogue ties them to it.

A product takes its variations' lowest price, their codes and tags, and is in stock if any is.
They are hidden when it is.
"""

from itertools import takewhile

import pyarrow as pa

from foretype_builder import tags
from foretype_builder.catalog.hidden import OVERRULED
from foretype_builder.exclusions import Exclusions
from foretype_builder.summary import Tally
from foretype_builder.workspace import Workspace

CODES = "list_sort(list_distinct(flatten(list(codes))))"
"""The SQL aggregate for rows that merge."""
TIES = "parent", "item_group_id", "variation_ids", "store_view"
ORPHANED = "its product is not in the catalogue"
ONLY_A_VARIATION = "% is not visible individually"
"""Magento's status for a row that is sold only through its parent."""
DANGLING = " -–—,:;/|("


def fold_variations(work: Workspace, exclusions: Exclusions, tally: Tally) -> None:
    """Changes `items` in place, and drops the columns that tied its rows together.

    No row is then without a name, and no variation is left but the hidden ones.
    """
    before = work.value("SELECT count(*) FROM items")
    is_tied = f"text IS NULL OR id = handle OR coalesce({', '.join(TIES)}) IS NOT NULL"
    if work.value(f"SELECT count(*) FROM items WHERE {is_tied}"):
        _share_statuses(work)
        _link(work)
        _hide_deleted(work, exclusions)
        _make_group_parents(work)
        _fold(work)
        _fill_store_views(work)
    for column in "number", "sku", *TIES:
        work.db.execute(f"ALTER TABLE items DROP {column}")
    tally.merged["variant rows"] += before - work.value("SELECT count(*) FROM items")


def _share_statuses(work: Workspace) -> None:
    """Shopify and Magento give a product several rows with one id, and only one a status.

    A store view can hide the name that it shows: its own, or else the product's. In a shop with
    one view, called `default`, it hides both.
    """
    work.db.execute(
        f"""UPDATE items SET hidden = cause FROM (
                SELECT source, id, min(hidden) AS cause FROM items
                WHERE hidden IS NOT NULL AND if(store_view IS NULL,
                    id = handle AND text IS NOT NULL, text IS NULL OR store_view = 'default')
                GROUP BY ALL
            ) hiding
            WHERE (items.source, items.id) = (hiding.source, hiding.id) AND hidden IS NULL;

            CREATE TABLE views AS
            SELECT v.number AS row, min(p.hidden) AS cause, count(p.id) AS products
            FROM items v LEFT JOIN (FROM items WHERE store_view IS NULL) p USING (source, id)
            WHERE v.store_view IS NOT NULL
              AND source IN (SELECT source FROM items WHERE store_view IS NULL)
            GROUP BY row;

            UPDATE items SET hidden = if(products = 0, '{ORPHANED}', cause) FROM views
            WHERE items.number = row AND hidden IS NULL;

            DELETE FROM items WHERE store_view IS NOT NULL AND text IS NULL;
            DROP TABLE views"""
    )


def _link(work: Workspace) -> None:
    """Makes `links`, from the `row` of each variation to the id of its `product`.

    A parent is given by its id or its SKU, or as `id:31` or `sku:CAP`. Only with those two is it
    sure that the row is a variation, so that a missing parent hides it.
    """
    work.db.execute(
        f"""CREATE TABLE links AS
            WITH ids AS (SELECT DISTINCT source, id FROM items),
                 skus AS (SELECT source, sku, min(id) AS id FROM items GROUP BY ALL),
                 children AS (
                     SELECT number AS row, source, id, parent FROM items WHERE parent != '0'
                 )
            SELECT row, c.source, coalesce(ids.id, skus.id) AS product, true AS is_absorbed
            FROM children c
            LEFT JOIN ids ON ids.source = c.source AND ids.id = regexp_replace(parent, '^id:', '')
            LEFT JOIN skus
                ON skus.source = c.source AND skus.sku = regexp_replace(parent, '^sku:', '')
            WHERE if(product IS NULL, regexp_matches(parent, '^(id|sku):'),
                     product IS DISTINCT FROM c.id);

            INSERT INTO links
            SELECT number, source, id, true FROM items
            WHERE text IS NULL AND number NOT IN (SELECT row FROM links);

            -- A listed variation that is visible by itself stays a product too.
            INSERT INTO links
            SELECT c.number, source, product, c.hidden IS NOT NULL
            FROM items c JOIN (
                SELECT source, id AS product, unnest(string_split(variation_ids, '|')) AS id
                FROM items WHERE variation_ids IS NOT NULL
            ) USING (source, id)
            WHERE store_view IS NULL AND product != id
              AND (c.hidden IS NULL OR c.hidden LIKE '{ONLY_A_VARIATION}');

            UPDATE items SET hidden = NULL WHERE hidden LIKE '{ONLY_A_VARIATION}'
                AND number IN (SELECT row FROM links);

            UPDATE items SET hidden = cause FROM (
                SELECT row, min(if(product IS NULL, '{ORPHANED}', p.cause)) AS cause
                FROM links LEFT JOIN (
                    SELECT source, id AS product, min(hidden) AS cause FROM items
                    WHERE text IS NOT NULL AND store_view IS NULL
                    GROUP BY ALL HAVING count(hidden) = count(*)
                ) p USING (source, product)
                WHERE is_absorbed
                GROUP BY row HAVING count(*) = count(p.cause) OR count(product) = 0
            ) WHERE items.number = row AND hidden IS NULL"""
    )


def _hide_deleted(work: Workspace, exclusions: Exclusions) -> None:
    """A variation that the live worker deleted must not live on in its product."""
    if len(exclusions.products):
        work.create("changes", exclusions.products)
        work.db.execute(
            f"""UPDATE items SET hidden = '{OVERRULED}'
                WHERE hidden IS NULL AND id IN (SELECT id FROM changes WHERE identity IS NULL)
                  AND (item_group_id IS NOT NULL OR number IN (SELECT row FROM links));
                DROP TABLE changes"""
        )


def _make_group_parents(work: Workspace) -> None:
    """Items that share an `item_group_id` have no parent, so one is made with that as its id."""
    work.db.execute(
        """CREATE TABLE item_groups AS
           SELECT source, item_group_id, list(DISTINCT text ORDER BY text) AS titles,
                  list(number) AS rows,
                  -- Its link and image are those of the item that its price is most likely from.
                  arg_min(number, (in_stock IS false, price, id, text)) AS lead
           FROM items
           WHERE item_group_id IS NOT NULL AND hidden IS NULL
             AND number NOT IN (SELECT row FROM links)
           GROUP BY source, item_group_id HAVING count(*) > 1;

           CREATE TABLE group_titles (lead BIGINT, title VARCHAR)"""
    )
    work.load("group_titles", map(_titled, work.batches("SELECT lead, titles FROM item_groups")))
    work.db.execute(
        """INSERT INTO links SELECT unnest(rows), source, item_group_id, true FROM item_groups;

           INSERT INTO items
           SELECT items.* REPLACE (coalesce(title, text) AS text, item_group_id AS id, 0 AS number)
           FROM items JOIN group_titles ON items.number = lead;

           DROP TABLE item_groups; DROP TABLE group_titles"""
    )


def _titled(groups: pa.RecordBatch) -> pa.RecordBatch:
    titles = pa.array(map(shared_title, groups["titles"].to_pylist()), pa.string())
    return pa.record_batch({"lead": groups["lead"], "title": titles})


def shared_title(titles: list[str]) -> str | None:
    """The words that all start or end with, unless those are too few to name the product."""
    words = [title.replace(", ", " , ").split() for title in titles]
    start = _shared_start(words)
    end = _shared_start([each[::-1] for each in words])[::-1]
    shared = " ".join(start if len(start) >= len(end) else end).replace(" , ", ", ").strip(DANGLING)
    return shared if 3 * len(shared) >= min(map(len, titles)) and " " in shared else None


def _shared_start(titles: list[list[str]]) -> list[str]:
    places = takewhile(lambda words: len({*words}) == 1, zip(*titles, strict=False))
    return [words[0] for words in places]


def _fold(work: Workspace) -> None:
    # A parent with no price is not sold itself, so its variations say whether it is in stock.
    # Shopify's first row is one of the variations, which is known by their having no name.
    work.db.execute(
        f"""CREATE TABLE folded AS
            SELECT links.source, product, min(price) AS price, bool_or(in_stock) AS in_stock,
                   arg_min(currency, (price, currency)) AS currency, {CODES} AS codes,
                   {tags.UNION} AS tags, sum(popularity) AS popularity,
                   arg_min(image, row) AS image, count(text) > 0 AS are_named
            FROM links JOIN items ON items.number = row WHERE hidden IS NULL GROUP BY ALL;

            DELETE FROM items WHERE text IS NULL
                OR hidden IS NULL AND number IN (SELECT row FROM links WHERE is_absorbed);

            UPDATE items o SET
                price = least(if(are_named, nullif(o.price, 0), o.price), v.price),
                currency = coalesce(o.currency, v.currency),
                in_stock = if(are_named AND coalesce(o.price, 0) = 0,
                              coalesce(v.in_stock, o.in_stock), greatest(o.in_stock, v.in_stock)),
                codes = list_sort(list_distinct(list_concat(o.codes, v.codes))),
                tags = list_sort(list_distinct(list_concat(o.tags, v.tags))),
                popularity = greatest(o.popularity, v.popularity),
                image = coalesce(o.image, v.image)
            FROM folded v WHERE (o.source, o.id) = (v.source, v.product) AND store_view IS NULL;

            DROP TABLE folded; DROP TABLE links"""
    )


def _fill_store_views(work: Workspace) -> None:
    """A store view's row holds only what differs from its product's."""
    single = ("brand", "url", "handle", "image", "price", "currency", "in_stock", "fields")
    several = ("categories", "suggested", "codes", "tags")
    changes = [f"{c} = coalesce(v.{c}, p.{c})" for c in single]
    changes += [f"{c} = if(len(p.{c}) > 0, p.{c}, v.{c})" for c in several]
    work.db.execute(
        f"""UPDATE items v SET {", ".join(changes)} FROM items p
            WHERE (v.source, v.id) = (p.source, p.id)
              AND v.store_view IS NOT NULL AND p.store_view IS NULL"""
    )
