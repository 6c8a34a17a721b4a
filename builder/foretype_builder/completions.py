"""Counts the runs of words in queries and titles, from which nodes finish what is typed.

Takes `logged`, `rare`, `products`, `unpublished`, `outcomes` and what `duplicates` leaves for it.
A run is stored only if it reaches the privacy floor or is in the catalogue, and passes every rule.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from foretype.search.completions import INDEX, INNER_KIND
from foretype.search.runs import LONGEST_RUN, SHORTEST_CORRECTED
from foretype.search.vetting import Refusals
from foretype.search.word_orders import ORDERS
from foretype_builder.catalog.titles import ARTICLES
from foretype_builder.compiler import PHRASES
from foretype_builder.languages import Language
from foretype_builder.logs.floor import find_above_floor
from foretype_builder.logs.offensive import word_list
from foretype_builder.logs.screening import Screen
from foretype_builder.logs.unpublished import LINKS
from foretype_builder.spelling import SYLLABLE
from foretype_builder.summary import Account
from foretype_builder.workspace import Workspace

MOST_TITLES = 200_000
MOST_TITLE_BYTES = 6_000_000
"""Runs are counted in the most popular titles, up to both limits."""
MOST_RUNS = 1_000_000
MOST_WORDS_NEAR = 2000
"""Real words are told from slips of so many of the commonest. A log with more lacks few."""
MOST_WORDS = 30
"""Of a title or a query. The rest teaches nothing."""
LONGEST = 60
INNER = 0.05
"""How much a run counts where the text goes on after it, against 1 where it ends."""
BOUND = 0.9
"""Words that go on in one way in this share of their titles are half a name, as `cell` is."""
OPEN_ENDED = 0.1
"""A word that ends a smaller share of its queries leaves a phrase open, as `san` does."""

_LABELS = r"^(\s*[\[(【][^\])】]*[\])】])*\s*"
_PLAIN_SYLLABLE = r"^[b-df-hj-np-tv-x]{0,3}[aeiouy]{1,3}(ch|n[gh]|[cmnpt])?( |$)"
_CLAUSE_END = r"""[,;:](?:\s|$)|[|()\[\]{}"“”!?*<>=~^\\【】（）、，。–—]|\s[-/+.•]+\s|\.(?:\s|$)"""
_NO_RUN = r"[^\pL\pN\pM ''’.,&+#/%-]|(^| )[^\pL\pN&]|\pL\pL/\pL\pL|^$"
"""A sign that no word has, at all or at its start, or a choice such as `red/black`."""


def write_runs(
    work: Workspace, screen: Screen, language: Language, phrases: Path, account: Account
) -> dict[str, Path]:
    """Returns the ranked files of runs and of word orders by their indexes' names, if any."""
    settings = work.settings
    if "completions" in settings.without or not (
        settings.queries or settings.history or settings.catalog
    ):
        return {}
    work.progress("Counting runs of words")
    _forget_refused_queries(work, screen)
    has_syllables = language.names[0] == "vietnamese"
    work.db.execute(
        f"""CREATE MACRO starts_with_syllable(text) AS {has_syllables}
            AND regexp_matches(strip_accents(text).replace('đ', 'd'), '{_PLAIN_SYLLABLE}')"""
    )
    _count_runs(work, language)
    _weigh_runs(work)
    refused = _drop_refused_runs(work, screen)
    account.runs = work.value("SELECT count(*) FROM runs")
    if not account.runs:
        return {}
    fields = _refusals(work, screen, refused).to_fields()
    account.for_nodes["completions"] = fields | {
        "top_score": _top_score(phrases),
        "has_syllables": has_syllables,
        "unlike_words": work.value("SELECT list_sort(list(word)) FROM unlike_words") or [],
        "small_words": sorted(language.small_words),
        "real_words": _real_words(work, language),
    }
    files = {INDEX: _write(work, "runs")}
    if work.value("SELECT count(*) FROM word_orders"):
        files[ORDERS] = _write(work, "word_orders")
    return files


def _real_words(work: Workspace, language: Language) -> list[str]:
    """The words that no run has, and that a node would otherwise take for slips of one that does.

    They come from dictionaries, and say nothing of what anyone searched for.
    """
    words = work.db.sql(
        f"""SELECT word FROM (SELECT unnest(string_split(text, ' ')) AS word, weight FROM runs)
            WHERE regexp_full_match(word, '\\pL{{{SHORTEST_CORRECTED - 1},}}')
            GROUP BY word ORDER BY max(weight) DESC, word LIMIT {MOST_WORDS_NEAR}"""
    ).fetchall()
    near = language.neighbours([word for (word,) in words])
    return sorted(word for word in near if len(word) >= SHORTEST_CORRECTED and word.isalpha())


def _write(work: Workspace, table: str) -> Path:
    path = work.scratch / f"{table}.arrow"
    schema = pa.schema(map(PHRASES.field, work.db.table(table).columns))
    with pa.ipc.new_file(path, schema) as file:
        for batch in work.batches(f"FROM {table} ORDER BY weight DESC, text"):
            file.write_batch(batch.cast(schema))
    return path


def _top_score(phrases: Path) -> float:
    """The likeliest completion counts as much as a middling phrase that is no whole title."""
    ranked = pa.ipc.open_file(pa.memory_map(str(phrases))).read_all()
    weights = ranked["weight"].filter(pc.not_equal(ranked["kind"], "product"))
    return float(pc.quantile(weights, 0.5)[0].as_py() or pc.max(ranked["weight"]).as_py() or 1)


class _NoSite:
    """Excuses nothing, so that a worker process needs no catalogue."""

    def search(self, findings: set[str], among: Callable[[list[str]], set[str]]) -> set[str]:
        return set()


def _suspects(work: Workspace, screen: Screen, texts: str) -> list[str]:
    """Those of the texts that a rule other than the policy may refuse, found on every core."""
    portable = replace(screen, settings=replace(screen.settings, policy=None), site=_NoSite())
    found = work.map(partial(_refused_in, portable), work.batches(texts))
    return [text for some in found for text in some]


def _refused_in(screen: Screen, batch: pa.RecordBatch) -> list[str]:
    return [*screen.verdicts(batch.column(0).to_pylist())]


def _refused(work: Workspace, screen: Screen, texts: str) -> list[str]:
    without_policy = replace(screen, settings=replace(screen.settings, policy=None))
    return [*without_policy.verdicts(_suspects(work, screen, texts))]


def _delete(work: Workspace, table: str, column: str, texts: Sequence[str]) -> None:
    work.db.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT unnest(?::VARCHAR[]))", [texts])


def _forget_refused_queries(work: Workspace, screen: Screen) -> None:
    """The policy is not asked: it may be another company's service, and these are private."""
    _delete(work, "rare", "shown", _refused(work, screen, "SELECT DISTINCT shown FROM rare"))


def _count_runs(work: Workspace, language: Language) -> None:
    """Makes `counts`: each run that may be stored, with its weight in all and as an ending."""
    small = sorted(language.small_words)
    work.db.execute(
        f"""CREATE TABLE uses AS
            WITH texts AS (
                SELECT identity, shown, 'logged' AS origin, sqrt(weight) AS weight FROM logged
                UNION ALL SELECT DISTINCT identity, shown, 'rare', 0 FROM rare
                UNION ALL (
                    SELECT identity, shown, 'catalog', 1 FROM (
                        SELECT identity, min(shown) AS shown, max(popularity) AS popularity
                        FROM products GROUP BY identity
                        ORDER BY popularity DESC, hash(identity) LIMIT {MOST_TITLES}
                    ) QUALIFY sum(strlen(identity))
                        OVER (ORDER BY popularity DESC, hash(identity)) <= {MOST_TITLE_BYTES}
                )
            ), clauses AS (
                SELECT *, string_split(trim(clause), ' ')[:{MOST_WORDS}] AS words
                FROM (
                    SELECT *, unnest(regexp_split_to_array(lower(shown), $end)) AS clause,
                           regexp_replace(lower(shown), $labels, '') AS name
                    FROM texts
                )
            ), spans AS (
                SELECT *, words[first:first + size - 1] AS run, words[first + size] AS next
                FROM (SELECT *, unnest(range(1, len(words) + 1)) AS first FROM clauses),
                     range(1, {LONGEST_RUN} + 1) AS sizes(size)
                WHERE first + size - 1 <= len(words)
            )
            -- A text counts once for a run, however often it repeats it.
            SELECT array_to_string(run, ' ') AS text, hash(identity) AS used_by, origin, weight,
                   bool_or(next IS NULL OR origin = 'catalog' AND next IN (SELECT unnest($small))
                           OR starts_with_syllable(run[-1])
                              AND NOT starts_with_syllable(next)) AS ends,
                   bool_or(first = 1 AND starts_with(name, trim(clause))) AS opens
            FROM spans GROUP BY ALL""",
        {"end": _CLAUSE_END, "labels": _LABELS, "small": sorted({*small} - {*ARTICLES})},
    )
    work.db.execute(
        """CREATE VIEW rare_uses AS
           SELECT text, ends, opens, rare.weight, client, has_ids, users, count
           FROM uses JOIN rare ON used_by = hash(identity) WHERE origin = 'rare'"""
    )
    find_above_floor(work, "shared_runs", "rare_uses", "text")
    work.db.execute(
        f"""CREATE TABLE counts AS
            WITH weighed AS (
                SELECT text, origin, opens, weight, weight * ends::INT AS ending FROM uses
                WHERE origin != 'rare'
                UNION ALL
                -- One client counts once for a run, in however many queries.
                SELECT text, 'rare', bool_or(opens), if(client IS NULL, sum(weight), max(weight)),
                       if(client IS NULL, sum(weight * ends::INT), max(weight * ends::INT))
                FROM rare_uses SEMI JOIN shared_runs USING (text) GROUP BY text, client
            )
            SELECT text, round(sum(weight), 6) AS weight, round(sum(ending), 6) AS ending,
                   if(bool_or(origin = 'catalog'), 'catalog', 'queries') AS source,
                   bool_or(opens) AS opens
            FROM weighed GROUP BY text
            HAVING (count(*) > 1 OR min(origin) != 'catalog' OR text NOT LIKE '% %')
               AND length(text) <= {LONGEST} AND NOT regexp_matches(text, '{_NO_RUN}')
            ORDER BY weight DESC, text LIMIT {MOST_RUNS};

            DROP VIEW rare_uses; DROP TABLE uses"""
    )
    work.create("small_words", pa.table({"word": pa.array(small, pa.string())}))


def _weigh_runs(work: Workspace) -> None:
    """Makes `runs`, of those that may end a suggestion. One that always goes on in the same way
    may not, nor one that is never seen to end and whose last word seldom is."""
    work.db.execute(
        f"""CREATE TABLE runs AS
            WITH longer AS (
                SELECT regexp_replace(text, ' \\S+$', '') AS text, max(weight) AS commonest FROM (
                    -- A word and its plural are one way to go on.
                    SELECT min(text) AS text, round(sum(weight), 6) AS weight FROM counts
                    WHERE text LIKE '% %' AND string_split(text, ' ')[-1] NOT IN (FROM small_words)
                    GROUP BY regexp_replace(text, '(\\S{{3}})s$', '\\1')
                ) GROUP BY 1
            ), open_ended AS (
                SELECT text FROM counts
                WHERE ending < {OPEN_ENDED} * weight AND text NOT LIKE '% %' AND source = 'queries'
            ), weighed AS (
                SELECT text, source, opens, strip_accents(text).replace('đ', 'd') AS plain,
                       ending + {INNER} * greatest(weight - ending - coalesce(commonest, 0), 0)
                           AS weight
                FROM counts LEFT JOIN longer USING (text)
                WHERE string_split(text, ' ')[-1] NOT IN (FROM small_words) AND text NOT LIKE '%&'
                  -- In titles, an ending is often just inferred.
                  AND NOT (source = 'catalog' AND coalesce(commonest, 0) >= {BOUND} * weight)
                  AND (ending > 0 OR text NOT LIKE '% %' OR NOT (
                      string_split(text, ' ')[-1] IN (FROM open_ended)
                      OR source = 'catalog' AND regexp_matches(text, ' \\d+$')
                      -- Most words have two syllables.
                      OR starts_with_syllable(string_split(text, ' ')[-1])
                         AND (text LIKE '% % %' OR NOT opens)
                  ))
            )
            SELECT text, round(weight, 6) AS weight, source,
                   if(starts_with_syllable(text) AND NOT opens, '{INNER_KIND}', 'query') AS kind
            FROM weighed WHERE round(weight, 6) > 0
            -- Most people type Vietnamese with no accents, and mean the run that has them.
            QUALIFY text != plain
                 OR NOT bool_or(regexp_matches(text, '{SYLLABLE}')) OVER (PARTITION BY plain)"""
    )


def _drop_refused_runs(work: Workspace, screen: Screen) -> list[str]:
    """Returns those that the policy refused."""
    _delete(work, "runs", "text", _refused(work, screen, "SELECT text FROM runs"))
    refused: list[str] = []
    if screen.settings.policy:
        for batch in work.batches("SELECT text FROM runs ORDER BY text"):
            refused += screen.refused_by_policy(batch.column(0).to_pylist())
        _delete(work, "runs", "text", refused)
    return refused


def _refusals(work: Workspace, screen: Screen, runs: list[str]) -> Refusals:
    def texts(query: str) -> list[str]:
        return [text for (text,) in work.db.sql(query).fetchall()]

    hidden = screen.unpublished_among(texts("SELECT DISTINCT identity FROM unpublished"))
    dropped = "SELECT query FROM outcomes WHERE action = 'dropped' AND rule"
    words = word_list(tuple(work.settings.languages))
    if "offensive" in work.settings.without:
        words = words.without(words.terms)
    else:
        words = words.without(screen.site.search(words.terms, words.used_by))
    held = [*runs, *texts(f"{dropped} = 'policy'")]
    return Refusals.of(
        words, held, texts(f"{dropped} NOT IN ('policy', 'personal')"), hidden, LINKS
    )
