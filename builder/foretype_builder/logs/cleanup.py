"""Joins logged queries that are poorer spellings of another. Each rule can be turned off."""

import re
from functools import partial

import pyarrow as pa
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from foretype.text.folding import fold_all
from foretype_builder import tags
from foretype_builder.languages import Language
from foretype_builder.logs.misspellings import (
    GREAT_RARITY,
    MOST_MISSING,
    RARITY,
    SHORTEST,
    is_any_slip,
    is_fragment,
    is_typo,
)
from foretype_builder.spelling import SYLLABLE
from foretype_builder.summary import Tally
from foretype_builder.workspace import Workspace

ALPHABETIC = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
"""Elsewhere a letter is a syllable or a word, and one more or less is no typo."""
STRAYS = r"' ''\/,.;?[]`'"
"""As an SQL string, the keys near Enter that end a query by accident."""
PROOFS = 3
"""How many queries it takes to show that a word is a typo, or that it is none."""
LONG_WORD, COMMONEST = 8, 50
"""Two typos are looked for in so many words of at least so many letters."""
LEAD_WORDS = 4
"""How far a title's first words settle a query's accents."""
OWN_KEY = "[a-z0-9 ]+"
"""Folding leaves such an identity as it is."""
MAY_FOLD = "[^bcfgmpqrvwyz0-9а-я]+"
"""The characters that folding may change. The rest are a text's outline, so texts with one key
have one outline. Comparing outlines in SQL spares Python the many titles that nobody typed."""

_letters = re.compile(r"[^\W_]").findall


def clean_up(work: Workspace, language: Language, tally: Tally) -> None:
    """Drops the queries that find nothing, and merges poor spellings into good ones.

    Takes `logged`, and the site's words in `trusted` and `clauses`. Changes `logged` in place,
    notes each change in `outcomes`, and leaves `fruitful`: the queries known to find something.
    """
    work.progress("Cleaning up queries")
    if "no-results" not in work.settings.without:
        unfound = """SELECT shown, 'no-results' AS rule, 'found nothing' AS reason
                     FROM logged WHERE NOT found"""
        drop(work, unfound, tally)
    work.db.execute(
        """CREATE TABLE fruitful AS SELECT identity FROM logged WHERE found;
           ALTER TABLE logged DROP COLUMN found"""
    )
    for name, find_pairs, reason in (
        ("accents", _unaccented, "unaccented spellings"),
        ("misspellings", partial(_misspelt, language=language), "misspellings"),
        ("misspellings", _mispunctuated, "misspellings"),
        ("fragments", _unfinished, "half-typed fragments"),
    ):
        if name not in work.settings.without:
            tally.merged[reason] += join(work, find_pairs(work), name, reason)


def drop(work: Workspace, refused: str, tally: Tally) -> None:
    """Drops the queries that the SQL `refused` gives, as `shown`, `rule` and `reason`."""
    work.db.execute(
        f"""CREATE OR REPLACE TABLE dropped AS FROM logged JOIN ({refused}) USING (shown);
            INSERT INTO outcomes SELECT shown, weight, 'dropped', rule, reason, NULL FROM dropped;
            DELETE FROM logged WHERE shown IN (SELECT shown FROM dropped)"""
    )
    counts = work.db.sql("SELECT reason, sum(rows) FROM dropped GROUP BY ALL ORDER BY reason")
    tally.removed.update(dict(counts.fetchall()))


def join(work: Workspace, pairs: str, rule: str, reason: str) -> int:
    """Moves each `poor` identity into its spelling of most `merit`. Returns the input rows moved.

    `pairs` is SQL that gives those two columns, with each spelling's `shown` and `identity`.
    """
    work.db.execute(
        f"""CREATE OR REPLACE TABLE joins AS
            SELECT poor, shown, identity FROM ({pairs})
            QUALIFY row_number() OVER (PARTITION BY poor ORDER BY merit DESC, shown) = 1;

            -- In a chain, only the last link holds: two edits are no longer a typo.
            DELETE FROM joins WHERE identity IN (SELECT poor FROM joins);

            INSERT INTO outcomes
            SELECT logged.shown, weight, 'merged', '{rule}', '{reason}', joins.shown
            FROM logged JOIN joins ON logged.identity = poor"""
    )
    moved = work.value("SELECT sum(rows) FROM logged WHERE identity IN (SELECT poor FROM joins)")
    work.db.execute(
        f"""CREATE OR REPLACE TABLE joined AS
            SELECT min(shown) AS shown, identity,
                   sum(weight ORDER BY weight) AS weight, sum(rows) AS rows, {tags.UNION} AS tags
            FROM (
                SELECT joins.* EXCLUDE (poor), weight, rows, tags
                FROM logged JOIN joins ON logged.identity = poor
                UNION ALL FROM logged WHERE identity IN (SELECT identity FROM joins)
            ) GROUP BY identity;

            DELETE FROM logged
            WHERE identity IN (SELECT poor FROM joins UNION ALL SELECT identity FROM joins);
            INSERT INTO logged FROM joined"""
    )
    return int(moved or 0)


def _unaccented(work: Workspace) -> str:
    """Returns SQL for the pairs in which `ao thun` joins `áo thun`.

    That is the shop's own spelling, even as the start of a title, or else the heaviest in the log,
    unless that is so rare that it is itself the typo.
    """
    work.db.execute(
        f"""CREATE MACRO outline(text) AS strip_accents(text).regexp_replace('{MAY_FOLD}', '', 'g');

             -- Trust is 2 for the site's own phrase, 1 for the start of a title, 0 for a query.
             CREATE TABLE spellings AS
             SELECT shown, identity, 0 AS trust, weight FROM logged
             UNION ALL
             SELECT *, NULL FROM (
                 SELECT shown, identity, 2 FROM trusted WHERE strlen(shown) > length(shown)
                 UNION ALL
                 SELECT DISTINCT shown, shown, 1 FROM (
                     SELECT array_to_string(words[:size], ' ') AS shown
                     FROM clauses, range(2, {LEAD_WORDS} + 1) AS sizes(size)
                 ) WHERE strlen(shown) > length(shown)
             ) WHERE outline(identity) IN (SELECT outline(identity) FROM logged);

             CREATE TABLE keys AS
             SELECT DISTINCT identity, identity AS key, false AS is_accented FROM spellings
             WHERE regexp_full_match(identity, '{OWN_KEY}')"""
    )
    others = work.batches("SELECT DISTINCT identity FROM spellings ANTI JOIN keys USING (identity)")
    work.load("keys", work.map(_keys, others))
    return f"""
        WITH keyed AS (FROM spellings JOIN keys USING (identity)), plain AS (
            SELECT identity AS poor, key, sum(weight) OVER (PARTITION BY key) AS own FROM keyed
            WHERE trust = 0 AND NOT is_accented AND identity NOT IN (SELECT identity FROM trusted)
        )
        SELECT poor, shown, identity,
               (trust, coalesce(max(weight) OVER (PARTITION BY identity), 0)) AS merit
        FROM plain JOIN keyed USING (key)
        WHERE is_accented AND (
            trust > 0 OR weight * if(regexp_matches(identity, '{SYLLABLE}'), 100, {RARITY}) >= own
        )"""


def _keys(batch: pa.RecordBatch) -> pa.RecordBatch:
    identities = batch["identity"].to_pylist()
    keys = fold_all(identities)
    accented = [
        not identity.isascii() and _letters(identity) != _letters(key)
        for identity, key in zip(identities, keys, strict=True)
    ]
    return pa.record_batch({"identity": identities, "key": keys, "is_accented": accented})


def _misspelt(work: Workspace, language: Language) -> str:
    """Returns SQL for the pairs in which `iphnoe case` joins `iphone case`.

    A word is real, and stays, if the shop uses it or if people use it where nobody uses its popular
    neighbour. Once several queries show a word to be a typo, each joins its corrected form if that
    is heavier at all.
    """
    # Two words are one edit apart only if leaving out at most a letter of each makes them equal.
    near = work.db.execute(
        f"""CREATE TABLE logged_words AS
            SELECT word, sum(weight) AS weight FROM (
                SELECT unnest(string_split(identity, ' ')) AS word, weight FROM logged
            ) GROUP BY word HAVING regexp_full_match(word, '{ALPHABETIC}{{4,30}}');

            WITH shortened AS NOT MATERIALIZED (
                SELECT word, weight, hash(word[:place] || word[place + 2:]) AS rest
                FROM (SELECT *, unnest(range(length(word) + 1)) AS place FROM logged_words)
            )
            SELECT DISTINCT rare.word, meant.word, meant.weight >= {GREAT_RARITY} * rare.weight
            FROM shortened rare JOIN (
                FROM shortened WHERE length(word) >= {SHORTEST}
                    AND weight >= {RARITY} * (SELECT min(weight) FROM logged_words)
            ) meant USING (rest) WHERE meant.weight >= {RARITY} * rare.weight"""
    ).fetchall()
    typos = [
        {"word": word, "meant": meant}
        for word, meant, is_far_rarer in near
        if is_typo(word, meant)
        or (is_far_rarer and is_any_slip(word, meant) and language.lacks(word))
    ]
    typos += _twice_misspelt(work, language)
    work.create("typos", pa.Table.from_pylist(typos, pa.schema({"word": "str", "meant": "str"})))
    _drop_own_words(work, "typos")
    work.db.execute("DELETE FROM typos WHERE strip_accents(word) = strip_accents(meant)")
    return f"""
        WITH uses AS (
            SELECT identity AS poor, weight AS own, word, meant,
                   trim(replace(' ' || identity || ' ', ' ' || word || ' ', ' ' || meant || ' '))
                       AS identity
            FROM (SELECT *, unnest(string_split(identity, ' ')) AS word FROM logged)
            JOIN typos USING (word)
        )
        SELECT poor, shown, identity, weight AS merit FROM uses LEFT JOIN logged USING (identity)
        WINDOW typo AS (PARTITION BY word, meant)
        QUALIFY 2 * count(weight) OVER typo > count(*) OVER typo
            AND (weight >= {RARITY} * own
                 OR weight > own AND count_if(weight >= {RARITY} * own) OVER typo >= {PROOFS})"""


def _twice_misspelt(work: Workspace, language: Language) -> list[dict[str, str]]:
    """`cronovirus` for `coronavirus`. Only the commonest words are typed often enough for that."""
    words = work.db.sql(
        f"FROM logged_words WHERE length(word) >= {LONG_WORD} ORDER BY weight DESC, word"
    ).fetchall()
    typos = []
    for meant, most in words[:COMMONEST]:
        rare = [word for word, weight in words if 2 * GREAT_RARITY * weight <= most]
        typos += [
            {"word": word, "meant": meant}
            for word, edits, _ in extract(
                meant, rare, scorer=OSA.distance, score_cutoff=2, limit=None
            )
            if edits == 2 and word[-2:] == meant[-2:] and language.lacks(word)
        ]
    return typos


def _mispunctuated(work: Workspace) -> str:
    """Returns SQL for the pairs in which `sofa'` joins `sofa`, and `redwine` joins `red wine`.

    A spacing is no typo unless it is rare. Nor is it between digits, or if other queries use all
    its words, as those of `corona virus map`.
    """
    return rf"""
        WITH squeezed AS (
            SELECT shown, identity, weight, rtrim(identity, {STRAYS}) AS trimmed,
                   hash(regexp_replace(trimmed, '[ ''-]+(\pL)', '\1', 'g')) AS letters
            FROM logged
        ), alike AS (
            FROM squeezed
            WHERE letters IN (SELECT letters FROM squeezed GROUP BY ALL HAVING count(*) > 1)
        ), usual AS (
            SELECT word FROM (SELECT unnest(string_split(identity, ' ')) AS word FROM logged)
            GROUP BY word HAVING count(*) >= {PROOFS}
        ), odd AS (
            SELECT identity FROM (SELECT *, unnest(string_split(identity, ' ')) AS word FROM alike)
            ANTI JOIN usual USING (word)
        )
        SELECT poor.identity AS poor, good.shown, good.identity, good.weight AS merit
        FROM alike poor JOIN alike good USING (letters)
        WHERE (good.weight >= {RARITY} * poor.weight AND poor.identity IN (FROM odd)
               OR good.weight > poor.weight AND good.identity = poor.trimmed)
          AND poor.identity NOT IN (SELECT identity FROM trusted)"""


def _unfinished(work: Workspace) -> str:
    """Returns SQL for the pairs in which `iphon` joins `iphone`.

    A last word is finished if the shop uses it, or if any query goes on after it: `car seat`.
    """
    work.db.execute(
        f"""CREATE TABLE fragments AS
            WITH cut AS (
                SELECT shown, identity, weight, identity[:-missing - 1] AS poor
                FROM logged, range(1, {MOST_MISSING} + 1) AS cuts(missing)
                WHERE weight >= {RARITY} * (SELECT min(weight) FROM logged)
            )
            SELECT poor, cut.shown, cut.identity, cut.weight AS merit,
                   string_split(poor, ' ')[-1] AS word
            FROM cut JOIN logged ON logged.identity = poor
            WHERE cut.weight >= {RARITY} * logged.weight;

            DELETE FROM fragments WHERE word IN (
                SELECT unnest(string_split(identity, ' ')[:-2]) FROM logged
            )"""
    )
    _drop_own_words(work, "fragments")
    pairs = work.db.sql("FROM fragments").to_arrow_table()
    are_cut = map(
        is_fragment, pairs["poor"].to_pylist(), pairs["identity"].to_pylist(), strict=True
    )
    work.create("cut_short", pairs.filter(pa.array(are_cut, pa.bool_())))
    return "FROM cut_short"


def _drop_own_words(work: Workspace, table: str) -> None:
    """Takes out the rows whose `word` the site uses."""
    if work.value(f"SELECT count(*) FROM {table}"):
        work.db.execute(
            rf"""DELETE FROM {table} WHERE word IN (
                     SELECT unnest(string_split(identity || ' ' || strip_accents(identity), ' '))
                     FROM trusted
                 )"""
        )
