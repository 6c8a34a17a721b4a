"""Finds the phrases that shoppers would search for in a catalogue's titles.

A run of words is a phrase if several titles have it, if it starts and ends where phrases do, and if
it is no half of a longer one. The phrase for what a product is, its type, is also put together with
the product's brand, colour and purpose: `otterbox case`, `black case`, `iphone case`.
"""

from functools import partial

from foretype_builder.catalog.titles import CLAUSES, COLOURS, parse_titles
from foretype_builder.languages import Language
from foretype_builder.workspace import Workspace

MOST_TITLES = 200_000
MOST_BYTES = 10_000_000
"""A catalogue over either limit is mined from an even sample of its titles."""
MOST_WORDS = 5
LONGEST = 40
FEWEST_TITLES = 3
FEWEST_COMBINED = 2
BOUND = 0.8
"""Words that have the same neighbour in this share of their uses are half a name, as `harry` is."""
EDGE = 0.25
"""The share of its uses in which a phrase must be seen to end, or to say what a product is."""
WORD_EDGE = 0.1
"""The same for its outer words, in all their uses: few phrases end in `đi` or open on `series`."""
ATTRIBUTE_TAGS = "(?i)^(colou?r|material|fabric|farbe|couleur|màu|màu sắc|chất liệu):"


def parse_catalog(work: Workspace, language: Language) -> None:
    """Makes `titles`, a sample of `families`, and their `clauses`."""
    [(titles, size)] = work.db.sql("SELECT count(*), sum(strlen(fullest)) FROM families").fetchall()
    share = min(1, MOST_TITLES / (titles or 1), MOST_BYTES / (size or 1))
    work.db.execute(
        f"""CREATE TABLE titles AS
            SELECT (family >> 1)::BIGINT AS title, lower(fullest) AS text, source,
                   lower(brand).regexp_replace('[®™©]', '', 'g') AS brand, categories, tags,
                   worth / {share} AS worth
            FROM families WHERE family % 1000000 < {share * 1_000_000}"""
    )
    brands = {brand for (brand,) in work.db.sql("SELECT DISTINCT brand FROM titles").fetchall()}
    work.create("clauses", CLAUSES.empty_table())
    sample = work.batches("SELECT title, text, lower(categories[-1]) AS category FROM titles")
    work.load("clauses", work.map(partial(parse_titles, language, brands), sample))


def mine_phrases(work: Workspace, language: Language) -> None:
    """Makes `mined`: each phrase's `text`, `worth`, `source`, and the `brand` that leads it."""
    _find_runs(work, language)
    _choose_phrases(work, language)
    _combine(work, language)
    work.db.execute(
        """CREATE TABLE mined AS
           SELECT text, worth, source, NULL::VARCHAR AS brand FROM whole_phrases
           UNION ALL BY NAME FROM combined;
           DROP TABLE title_runs"""
    )


def _find_runs(work: Workspace, language: Language) -> None:
    """Makes `title_runs`: each use of a run of words that is not too rare."""
    most = 0 if "leads" in work.settings.without else MOST_WORDS - (not language.head_first)
    head = "start" if language.head_first else "stop"
    work.db.execute(
        f"""CREATE VIEW all_runs AS
            SELECT title, array_to_string(words[start:stop], ' ') AS text, stop - start + 1 AS size,
                   words[start] AS first, words[stop] AS last,
                   if(start > 1, words[start - 1], NULL) AS before, words[stop + 1] AS after,
                   opens[start] AS opens, closes[stop] AS closes, head IS NOT NULL AS in_name,
                   coalesce(head = {head}, false) AS is_type,
                   list_contains(purposes, start) AS is_purpose
            FROM (
                SELECT *, unnest(range(start, least(start + {most}, len(words) + 1))) AS stop
                FROM (SELECT *, unnest(range(1, len(words) + 1)) AS start FROM clauses)
            );

            CREATE TABLE title_runs AS FROM all_runs WHERE hash(text) IN (
                SELECT hash(text) FROM all_runs GROUP BY ALL HAVING count(*) >= {FEWEST_COMBINED}
            ) AND length(text) <= {LONGEST}"""
    )


def _choose_phrases(work: Workspace, language: Language) -> None:
    """Makes `whole_phrases`."""
    # Where the noun comes first, a phrase starts as some product's name does. Where it comes last,
    # it ends as one does, or is what products are for.
    if language.head_first:
        noun = "array_to_string(string_split(run.text, ' ')[:2], ' ')"
        ends = f"greatest(run.closes, if(run.size > 1, closing.closes, 0)) >= {EDGE}"
    else:
        noun = "run.last"
        ends = f"run.closes >= {EDGE}"
    work.db.execute(
        rf"""CREATE TABLE whole_phrases AS
             WITH counted AS (
                 SELECT text, size, first, last, count(*) AS uses, count(DISTINCT title) AS titles,
                        avg(closes) AS closes, avg(opens) AS opens, avg(is_type::INT) AS as_type,
                        avg(is_purpose::INT) AS as_purpose, count(DISTINCT before) AS befores
                 FROM title_runs GROUP BY ALL
             ), neighbours AS (
                 SELECT text, count(*) AS times FROM title_runs
                 WHERE after NOT IN $links AND NOT (closes = 1 AND regexp_matches(after, '\d'))
                 GROUP BY text, after
                 UNION ALL
                 SELECT text, count(*) FROM title_runs WHERE opens < 1 AND before NOT IN $colours
                 GROUP BY text, before
             ), bound AS (
                 SELECT text, max(times) AS bound FROM neighbours GROUP BY text
             ), chosen AS (
                 SELECT run.text, run.size FROM counted run LEFT JOIN bound USING (text)
                 JOIN counted noun ON noun.text = {noun}
                 JOIN counted opening ON opening.text = run.first
                 JOIN counted closing ON closing.text = run.last
                 WHERE run.titles >= {FEWEST_TITLES} AND coalesce(bound, 0) < {BOUND} * run.uses
                   AND ({ends}) AND closing.closes >= {WORD_EDGE}
                   AND (run.size = 1 OR greatest(run.opens, opening.opens) >= {WORD_EDGE}
                        OR run.befores >= {EDGE} * run.uses)
                   AND (noun.as_type >= {EDGE} OR run.as_type >= {EDGE} OR run.as_purpose >= 0.5)
                   AND run.first NOT IN $links AND run.last NOT IN $links
                   AND run.last NOT IN $colours
                   AND regexp_matches(run.text, '^\pL.*[\pL\pN]') AND length(run.text) > 2
                   AND NOT regexp_matches(run.text, '^\S{{1,5}} \d{{1,2}}( |$)')
             )
             SELECT text, size, sum(worth * share) AS worth, min(source) AS source FROM (
                 SELECT text, size, title, max(if(in_name, 1, 0.25)) AS share
                 FROM title_runs SEMI JOIN chosen USING (text) GROUP BY ALL
             ) JOIN (SELECT title, worth, source FROM titles) USING (title) GROUP BY ALL""",
        {"links": sorted(language.links), "colours": COLOURS},
    )


def _combine(work: Workspace, language: Language) -> None:
    """Makes `combined`. It counts for half, as no title need have the words in this order."""
    together = "type || ' ' || modifier" if language.head_first else "modifier || ' ' || type"
    work.db.execute(
        rf"""CREATE TABLE combined AS
             WITH known AS (FROM title_runs SEMI JOIN whole_phrases USING (text)), types AS (
                 SELECT title, text AS type FROM known WHERE is_type
                 QUALIFY row_number() OVER (PARTITION BY title ORDER BY size) = 1
             ), modifiers AS (
                 SELECT title, brand AS modifier, brand FROM titles
                 WHERE brand NOT IN (SELECT brand FROM house_brands)
                 UNION SELECT title, text, NULL FROM title_runs
                 WHERE is_purpose AND size <= 2 AND text IN (SELECT text FROM whole_phrases)
                 UNION SELECT title, text, NULL FROM title_runs
                 WHERE text IN $colours AND NOT {language.head_first}
                 UNION SELECT title, lower(regexp_replace(tag, '{ATTRIBUTE_TAGS}', '')), NULL
                 FROM (SELECT title, unnest(tags) AS tag FROM titles)
                 WHERE regexp_matches(tag, '{ATTRIBUTE_TAGS}')
             ), pairs AS (
                 SELECT {together} AS text, title, min(brand) AS brand FROM types
                 JOIN modifiers USING (title)
                 WHERE NOT list_has_any(string_split(type, ' '), string_split(modifier, ' '))
                 GROUP BY ALL
             )
             SELECT pairs.text, sum(worth) / 2 AS worth, min(source) AS source,
                    min(pairs.brand) AS brand
             FROM pairs JOIN titles USING (title) WHERE length(pairs.text) <= {LONGEST}
             GROUP BY ALL HAVING count(*) >= {FEWEST_COMBINED}""",
        {"colours": COLOURS},
    )
