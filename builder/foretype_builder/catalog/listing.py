"""Writes the ranked file of the product index, from `products`."""

from pathlib import Path

import pyarrow as pa

from foretype.wording import counted
from foretype_builder.catalog.scale import title_weight
from foretype_builder.compiler import PRODUCTS
from foretype_builder.reading.cells import each_distinct, unjoined
from foretype_builder.reading.roles import CATALOG
from foretype_builder.summary import Account
from foretype_builder.workspace import Workspace

MOST_CODES = 250
LONGEST_FIELD = 500


def write_products(work: Workspace, account: Account) -> Path:
    """Takes `products`, and returns the file."""
    work.progress("Ranking products")
    batches = work.batches(
        f"""SELECT shown AS text, {title_weight(work)} AS weight, 'product' AS kind, source,
                   id, url, image, tags, brand, price, currency, in_stock, fields,
                   list_concat([brand], categories, codes[:{MOST_CODES}]) AS keywords
            FROM products ORDER BY weight DESC, text, coalesce(id, url, brand, '')"""
    )
    path, unlinked, bare_prices = work.scratch / "products.arrow", 0, 0
    with pa.ipc.new_file(path, PRODUCTS) as file:
        for batch in work.map(_published, batches):
            if len(batch):
                file.write_batch(batch)
            account.products += len(batch)
            unlinked += batch["url"].null_count
            bare_prices += batch["currency"].filter(batch["price"].is_valid()).null_count
    if unlinked:
        account.tally(CATALOG.name).note(
            f"no link: {unlinked:,} of {counted(account.products, 'product')}. "
            "Add --column url=COLUMN, or make links with --url-template '/products/{id}'"
        )
    if bare_prices:
        account.tally(CATALOG.name).note(
            f"no currency: {counted(bare_prices, 'price')}. Add yours, as in --currency USD"
        )
    return path


def fields_of(joined: str) -> dict[str, str]:
    """The cells that `--field` chose, less the empty ones."""
    cells = ((name, cell.strip()) for name, cell in unjoined(joined))
    return {name: cell[:LONGEST_FIELD] for name, cell in cells if cell}


def _published(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Returns the batch with the schema PRODUCTS."""
    columns = {name: batch[name] for name in PRODUCTS.names}
    columns["fields"] = each_distinct(
        batch["fields"], lambda joined: fields_of(joined) or None, PRODUCTS.field("fields").type
    )
    return pa.record_batch(columns).cast(PRODUCTS)
