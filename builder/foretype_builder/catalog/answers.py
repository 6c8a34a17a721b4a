"""Joins phrases to the products that answer to them, as a shop's search would find them.

A product answers if its title, brand, categories and codes hold every word of the phrase, in any
order and form, small words aside. Each phrase is compared only with the products that have its
rarest word, and where those are too many, with an even sample of them.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from foretype_builder.catalog.entries import WORD, WORTH
from foretype_builder.catalog.matching import Sought, Terms
from foretype_builder.languages import Language
from foretype_builder.summary import Tally
from foretype_builder.workspace import Workspace

COMPARISONS = 50_000_000
"""Shared among the phrases, though each may have FEWEST_COMPARED."""
FEWEST_COMPARED = 200
MAIN_CATEGORIES = 3
MAIN_SHARE = 0.1
"""A main category has at least this share of what the first has."""
SINKING = 100
"""What the weight of a query is divided by if no product answers to it."""


def find_answers(work: Workspace, language: Language) -> None:
    """Makes `answers`, with the `categories` and `tags` of each `phrase` that has products, and
    `unanswered`, with those that are sure to have none. A `phrase` is an identity's hash."""
    work.progress("Matching phrases with products")
    _list_terms(work, language)
    most = max(FEWEST_COMPARED, COMPARISONS // max(1, work.value("SELECT count(*) FROM sought")))
    work.db.execute(
        """CREATE TABLE frequencies AS
            SELECT term, count(*) AS products FROM (SELECT unnest(terms) AS term FROM stocked)
            WHERE term IN (SELECT unnest(terms) FROM sought) GROUP BY term;

            CREATE TABLE anchors AS
            SELECT * FROM sought JOIN (
                SELECT spelling, arg_min(term, (coalesce(products, 0), term)) AS anchor,
                       min(coalesce(products, 0)) AS products
                FROM (SELECT spelling, unnest(terms) AS term FROM sought)
                LEFT JOIN frequencies USING (term) GROUP BY spelling
            ) USING (spelling) WHERE anchor IS NOT NULL"""
    )
    _match(work, most)
    work.db.execute(
        f"""CREATE TABLE unanswered AS
            SELECT phrase FROM anchors ANTI JOIN matches USING (phrase)
            GROUP BY phrase HAVING max(products) <= {most};

            CREATE TABLE answers AS
            WITH shelves AS (
                SELECT phrase, category, sum(worth) AS worth FROM matches
                WHERE category IS NOT NULL
                GROUP BY phrase, category
                QUALIFY sum(worth) >= {MAIN_SHARE} * max(sum(worth)) OVER (PARTITION BY phrase)
            ), named AS (
                SELECT phrase, category FROM shelves
                JOIN phrases ON hash(identity) = phrase JOIN category_stems USING (category)
                WHERE names_category(identity, stems)
            ), main AS (
                SELECT phrase,
                       arg_min(category, (-worth, category), {MAIN_CATEGORIES}) AS categories
                FROM shelves ANTI JOIN named USING (phrase, category) GROUP BY phrase
            ), tagged AS (
                SELECT phrase, list_sort(list(tag)) AS tags FROM (
                    SELECT DISTINCT phrase, tag FROM matches
                    JOIN (SELECT tag_set, unnest(tags) AS tag FROM tag_sets) USING (tag_set)
                ) GROUP BY phrase
            )
            FROM main FULL JOIN tagged USING (phrase);

            DROP TABLE stocked; DROP TABLE sought; DROP TABLE phrases;
            DROP TABLE anchors; DROP TABLE matches"""
    )


def _match(work: Workspace, most: int) -> None:
    """Makes `matches`, with a row for each spelling of a phrase and each product that answers."""
    work.db.execute(
        "CREATE TABLE matches AS SELECT category, tag_set, worth, product AS phrase FROM stocked "
        "LIMIT 0"
    )
    anchored = work.db.sql(
        "SELECT phrase, anchor, products, terms FROM anchors WHERE products > 0 ORDER BY anchor"
    ).to_arrow_table()
    phrases, anchors, counts, terms = (column.combine_chunks() for column in anchored.columns)
    sought = Sought(
        phrases.to_numpy(), anchors.to_numpy(), counts.to_numpy(), Terms.of(terms), most
    )
    found = work.map(sought.matches, work.batches("FROM stocked"))
    work.load("matches", (batch for table in found for batch in table.to_batches()))


def sink_unanswered(work: Workspace, tally: Tally) -> None:
    """Lowers the logged queries with no product, unless the log says that they found something."""
    if "no-results" in work.settings.without or not work.value("SELECT count(*) FROM products"):
        return
    sunk = work.value(
        f"""UPDATE logged SET weight = weight / {SINKING}
            WHERE hash(identity) IN (FROM unanswered) AND identity NOT IN (FROM fruitful)"""
    )
    if sunk:
        tally.note(f"lowered, as no product answers to them: {sunk:,} of the queries")


def _list_terms(work: Workspace, language: Language) -> None:
    """Makes `phrases`, and `sought` and `stocked`: the `terms` of their spellings and products."""
    work.db.execute(
        """CREATE TABLE sought (phrase UBIGINT, spelling UBIGINT, terms UINTEGER[]);
           CREATE TABLE stocked (product UBIGINT, category VARCHAR, tag_set UBIGINT,
                                 worth DECIMAL(18, 4), terms UINTEGER[]);
           CREATE TABLE tag_sets AS SELECT DISTINCT hash(tags) AS tag_set, tags FROM products"""
    )
    # A brand with a category has its own products, and there can be a million such pairs.
    mined = "SELECT identity FROM catalog_phrases WHERE kind != 'pair'"
    work.db.execute(f"CREATE TABLE phrases AS SELECT identity FROM logged UNION {mined}")
    spellings = work.batches(
        f"""SELECT hash(identity) AS phrase, hash(identity, text) AS spelling,
                   regexp_extract_all(translate(text, '''’', ''), '{WORD}') AS terms
            FROM (
                SELECT identity, identity AS text FROM phrases
                UNION SELECT identity, lower(alias) FROM aliases SEMI JOIN phrases USING (identity)
            )"""
    )
    # People leave out accents and hyphens, so a product has its words both ways.
    products = work.batches(
        rf"""WITH cells AS (
                 SELECT *, list_concat(
                     [identity, brand], categories, suggested, codes,
                     [tag[strpos(tag, ':') + 1:] FOR tag IN tags]
                 ).array_to_string(' ').nfc_normalize().lower()
                  .replace('''', '').replace('’', '') AS text
                 FROM products
             ), texts AS (
                 SELECT *, regexp_extract_all(text, '\pL+-[\pL\pN]+') AS hyphenated,
                        if(strlen(text) > length(text),
                           nullif(strip_accents(text).replace('đ', 'd'), text), NULL) AS plain
                 FROM cells
             )
             SELECT product, categories[-1] AS category, hash(tags) AS tag_set, {WORTH} AS worth,
                    concat_ws(
                        ' ', text, array_to_string(hyphenated, ' ').replace('-', ''), plain
                    ).regexp_extract_all('{WORD}') AS terms
             FROM texts"""
    )
    for table, batches in ("sought", spellings), ("stocked", products):
        work.load(table, work.map(partial(_as_terms, language), batches))


def _as_terms(language: Language, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Replaces the words in `terms` by the distinct hashes of their stems, less small words."""
    lists = batch["terms"]
    words = lists.values.dictionary_encode()
    distinct = words.dictionary.to_pylist()
    hashes = [xxhash.xxh32_intdigest(stem.encode()) for stem in language.stems(distinct)]
    is_small = np.array([word in language.small_words for word in distinct], bool)
    terms = pc.take(pa.array(hashes, pa.uint32(), mask=is_small), words.indices)
    kept = Terms.of(pa.ListArray.from_arrays(lists.offsets, terms))
    starts = kept.rows.searchsorted(np.arange(len(batch) + 1)).astype(np.int32)
    return batch.drop_columns("terms").append_column(
        "terms", pa.ListArray.from_arrays(starts, kept.terms.astype(np.uint32))
    )
