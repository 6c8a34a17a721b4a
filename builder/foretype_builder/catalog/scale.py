"""Puts a catalogue on the scale of the log, so that neither drowns the other.

Sales and searches have no rate of exchange, but ranks do: the catalogue's nth most popular phrase
weighs just under the nth most popular query. Whole titles come after every other phrase.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from foretype_builder.workspace import Workspace

Floats = NDArray[np.float64]

UNANCHORED_TOP = 1000.0
"""The weight of the most popular phrase when there is no log or list to go by."""
TITLE_SHARE = 1 / 2048
"""Of the lightest other phrase, so that no way of matching lifts a title over one."""


def weigh_phrases(work: Workspace) -> None:
    """Takes `grouped`, and leaves `catalog_phrases`, weighed against `logged` or else `listed`."""
    levels = work.db.sql(
        "SELECT worth, count(*) AS phrases FROM grouped GROUP BY ALL ORDER BY worth DESC"
    ).to_arrow_table()
    worth, phrases = (levels[name].to_numpy() for name in levels.column_names)
    shares = worth / worth.max(initial=0)
    reference = _reference(work) if len(levels) else np.empty(0)
    if not len(reference):
        weights = UNANCHORED_TOP * shares
    elif work.value("SELECT max(popularity) > 0 FROM products"):
        weights = at_ranks(reference, np.cumsum(phrases) - phrases + 1.0)
    else:
        weights = 0.99 * reference[-1] * shares  # nobody is known to have bought any of it
    work.create("levels", levels.append_column("weight", pa.array(weights, pa.float64())))
    work.db.execute(
        """CREATE TABLE catalog_phrases AS
           SELECT shown, identity, weight, kind, source, tags
           FROM grouped JOIN levels USING (worth)"""
    )


def weigh_titles(work: Workspace) -> None:
    """Takes `families`, and leaves `catalog_titles`, where what is sold out comes last.

    Every other weight must be final.
    """
    # It takes the best seller under the lightest title, by more than any way of matching makes up.
    sunk = TITLE_SHARE * 0.01 / (_most_popular(work) + 0.01)
    work.db.execute(
        f"""CREATE VIEW catalog_titles AS
            SELECT shown, identity, 'product' AS kind, source, id, url, image, tags,
                   if(names_category(identity, stems), NULL, categories[-1:]) AS categories,
                   {title_weight(work)} * if(is_sold_out, {sunk:e}, 1) AS weight
            FROM families LEFT JOIN category_stems ON category = categories[-1]"""
    )


def title_weight(work: Workspace) -> str:
    """Returns SQL for the weight of a title, or of a product, from its `popularity`."""
    lightest = work.value(
        """SELECT min(weight) FROM (
               SELECT weight FROM catalog_phrases UNION ALL SELECT weight FROM logged
               UNION ALL SELECT weight FROM listed
           ) WHERE weight > 0"""
    )
    top = TITLE_SHARE * lightest if lightest else UNANCHORED_TOP
    return f"{top:e} * (popularity::FLOAT + 0.01::DOUBLE) / {_most_popular(work) + 0.01:e}"


def _most_popular(work: Workspace) -> float:
    return float(work.value("SELECT coalesce(max(popularity), 0) FROM products"))


def _reference(work: Workspace) -> Floats:
    """Returns the weights to go by, heaviest first."""
    for table in ("logged", "listed"):
        query = f"SELECT weight FROM {table} WHERE weight > 0 ORDER BY weight DESC"
        weights: Floats = work.db.sql(query).to_arrow_table()["weight"].to_numpy()
        if len(weights):
            break
    return weights


def at_ranks(reference: Floats, ranks: Floats) -> Floats:
    """Strictly falling, even where the reference is flat or has run out."""
    known = np.minimum(ranks, len(reference))
    weights: Floats = reference[known.astype(np.int64) - 1] * known / ranks
    return weights * (0.9 + 0.09 / np.sqrt(ranks))
