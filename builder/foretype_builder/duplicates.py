"""Makes one row of the queries and catalogue phrases that are one wish.

Spellings that differ only in hyphens, apostrophes or the plural of one word among several are
always one. Others are one unless what is known of each tells them apart. Counts alone never do.

    iphonecase, case for iphone    apart if each goes on in ways that the other lacks
    glass, milk chocolate          also if they share few continuations or products
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import xxhash

from foretype_builder import tags
from foretype_builder.languages import Language
from foretype_builder.logs.cleanup import join
from foretype_builder.logs.floor import ALL_QUERIES
from foretype_builder.summary import Tally
from foretype_builder.workspace import Workspace

SHARED = 0.5
"""Two phrases are alike if they have this share of either's continuations or products in common."""
OWN_WAYS = 2
"""With this many continuations each that the other lacks, two phrases are not."""
RIVAL = 0.5
"""A spelling with this share of another's searches is no mere variant of it."""
LONGEST_ORDERED = 5
"""More words than this are never reordered."""
MOST_RIVALS = 8
"""A phrase is compared with no more that share a key with it."""
USUAL_ORDER = 1 / 16
"""Another order of a query's words that has this share of its searches is shown when typed."""
REASON = "near-duplicates"

Traits = Mapping[str, Counter[str]]
"""By identity, how often each thing is known of it."""

_words = re.compile(r"(?:[^\s-]|(?<!\w)-|-(?!\w))+").findall
_has_digit = re.compile(r"\d").search
_GAP = re.compile(r"(?<!\d) | (?!\d)")


class Phrase(NamedTuple):
    identity: str
    shown: str
    is_fixed: bool
    """A brand, or a phrase of a list: it never gives way to another spelling."""
    searched: float
    sure_keys: list[int]
    """The first is shared only by spellings that are always one."""
    likely_key: int


def merge_duplicates(work: Workspace, language: Language, tally: Tally) -> None:
    """Changes `logged` and `grouped` in place, and adds the spellings that go to `aliases`.

    For completions it makes `word_orders`, the merged queries that only reorder another, and
    `unlike_words`, those that stay apart from their own halves, as `blackbird` may. The log must
    have been screened, since an alias is published too.
    """
    work.db.execute(
        """CREATE TABLE word_orders (text VARCHAR, weight DOUBLE);
           CREATE TABLE unlike_words (word VARCHAR)"""
    )
    if "duplicates" in work.settings.without:
        return
    work.progress("Merging near-duplicates")
    phrases = _find_alike(work, language)
    evidence = _Evidence(
        _continuations(work, language, "logged"),
        _continuations(work, language, ALL_QUERIES),
        _products(work),
    )
    pairs = _pair_up(phrases, evidence)
    schema = pa.schema(dict.fromkeys(["poor", "identity", "shown"], pa.string()))
    work.create("duplicates", pa.table([*zip(*pairs, strict=True)] or [(), (), ()], schema=schema))
    apart = evidence.apart.items()
    unlike = [a for a, others in apart if a in {b.replace(" ", "") for b in others}]
    work.db.execute("INSERT INTO unlike_words SELECT unnest(?::VARCHAR[])", [unlike])
    work.db.execute(
        f"""INSERT INTO word_orders
           SELECT other.shown, other.searched FROM duplicates
           JOIN wishes other ON other.identity = poor
           JOIN wishes usual ON usual.identity = duplicates.identity
           WHERE usual.standing = 2 AND other.searched >= {USUAL_ORDER} * usual.searched
             AND list_sort(string_split(poor, ' ')) = list_sort(string_split(usual.identity, ' '));

           INSERT INTO aliases
           SELECT duplicates.identity, wishes.shown FROM duplicates
           JOIN wishes ON poor = wishes.identity;

           -- Two spellings mostly stand for the same products, so their worth is not added.
           CREATE OR REPLACE TABLE grouped AS
           SELECT coalesce(d.identity, g.identity) AS identity, max(worth) AS worth,
                  arg_min(coalesce(d.shown, g.shown), (poor IS NOT NULL, g.identity)) AS shown,
                  arg_min(kind, (poor IS NOT NULL, g.identity)) AS kind, min(source) AS source,
                  {tags.UNION} AS tags
           FROM grouped g LEFT JOIN duplicates d ON poor = g.identity GROUP BY 1"""
    )
    searched = "poor IN (SELECT identity FROM logged)"
    if work.value(f"SELECT count(*) FROM duplicates WHERE {searched}"):
        work.db.execute(
            "INSERT INTO fruitful SELECT identity FROM duplicates WHERE poor IN (FROM fruitful)"
        )
        logged = f"SELECT *, 0 AS merit FROM duplicates WHERE {searched}"
        tally.merged[REASON] += join(work, logged, "duplicates", REASON)
    work.db.execute(
        f"""INSERT INTO outcomes
            SELECT wishes.shown, worth, 'merged', 'duplicates', '{REASON}', duplicates.shown
            FROM duplicates JOIN wishes ON poor = wishes.identity WHERE searched = 0"""
    )


def _find_alike(work: Workspace, language: Language) -> list[Phrase]:
    """Returns the phrases that share a key with another, those whose spelling should show first."""
    work.db.execute(
        """CREATE TABLE wishes AS
           SELECT identity, arg_min(shown, standing) AS shown, min(standing) AS standing,
                  max(searched) AS searched, max(worth) AS worth
           FROM (
               SELECT identity, shown, weight AS searched, 0 AS worth, 2 AS standing FROM logged
               UNION ALL SELECT identity, shown, 0, worth,
                      CASE kind WHEN 'brand' THEN 0 WHEN 'pair' THEN 3 WHEN 'mined' THEN 4
                           ELSE 1 END
               FROM grouped
           ) GROUP BY identity;

           UPDATE wishes SET standing = 0 WHERE identity IN (SELECT identity FROM listed_spelled);
           CREATE TABLE wish_keys (identity VARCHAR, sure BIGINT[], likely BIGINT)"""
    )
    words = work.db.sql(
        """SELECT DISTINCT unnest(string_split(replace(identity, '-', ' ').replace('''', ''), ' '))
           FROM wishes"""
    )
    singulars = language.singulars({word for (word,) in words.fetchall()})
    identities = work.batches("SELECT identity FROM wishes")
    work.load("wish_keys", work.map(partial(_with_keys, language, singulars), identities))
    work.db.execute(
        """CREATE TABLE alike AS
           WITH keys AS (
               SELECT identity, unnest(list_distinct(list_append(sure, likely))) AS key
               FROM wish_keys
           )
           FROM wishes JOIN wish_keys USING (identity) WHERE identity IN (
               SELECT identity FROM keys
               WHERE key IN (SELECT key FROM keys GROUP BY key HAVING count(*) > 1)
           );
           DROP TABLE wish_keys"""
    )
    rows = work.db.sql(
        """SELECT identity, shown, standing = 0, searched, sure, likely FROM alike
           ORDER BY standing, searched DESC, worth DESC, length(identity), identity"""
    )
    return [*map(Phrase._make, rows.fetchall())]


def _with_keys(
    language: Language, singulars: Mapping[str, str], batch: pa.RecordBatch
) -> pa.RecordBatch:
    keys = [_keys(identity, language, singulars) for identity in batch["identity"].to_pylist()]
    sure = pa.array([[*map(_hash, texts)] for texts, _ in keys], pa.list_(pa.int64()))
    likely = pa.array([_hash(f" {text}") for _, text in keys], pa.int64())
    return batch.append_column("sure", sure).append_column("likely", likely)


def _hash(key: str) -> int:
    return xxhash.xxh3_64_intdigest(key.encode()) >> 1


def _keys(identity: str, language: Language, singulars: Mapping[str, str]) -> tuple[list[str], str]:
    """Returns the keys that are sure to be shared by one wish alone, and one that is likely to."""
    typed = _words(identity.replace("'", "")) or [identity]
    words = [singulars.get(word, word) for word in typed]
    if len(words) == 1:
        return [typed[0]], words[0]
    sure = [" ".join(words), _joined(typed), _joined(words)]
    links = [place for place in range(1, len(words) - 1) if words[place] in language.links]
    # A `glass of wine` is no `wine glass`.
    if len(links) == 1 and (language.head_first or words[links[0]] in language.purposes):
        thing, purpose = words[: links[0]], words[links[0] + 1 :]
        words = thing + purpose if language.head_first else purpose + thing
        sure.append(_joined(words))
    # Order is the meaning of `paris to rome` and of `size 2 pack 4`.
    is_ordered = (
        len(words) > LONGEST_ORDERED
        or not language.small_words.isdisjoint(words)
        or sum(1 for word in words if _has_digit(word)) > 1
    )
    return sure, " ".join(words if is_ordered else sorted(words))


def _joined(words: list[str]) -> str:
    """Keeps a space between digits: `1 4` is not `14`."""
    return _GAP.sub("", " ".join(words))


@dataclass
class _Evidence:
    continuations: Traits
    all_continuations: Traits
    """Those of the queries below the floor too, which are most of what a small log knows."""
    products: Traits
    apart: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By identity, those that it has been told apart from."""

    def separates(self, one: Phrase, other: Phrase, is_sure: bool) -> bool:
        if one.sure_keys[0] == other.sure_keys[0]:
            return False
        a, b = one.identity, other.identity
        if self._go_own_ways(one, other) or (not is_sure and self._share_little(a, b)):
            if " " in a + b:  # the words beside `glass` settle its meaning
                self.apart[a].add(b)
                self.apart[b].add(a)
            return True
        # As `milk chocolate` is no `chocolate milk`, neither is what holds them.
        runs, other_runs = _runs(a), _runs(b)
        return any(self.apart.get(run, set()) & (other_runs - runs) for run in runs - other_runs)

    def _go_own_ways(self, one: Phrase, other: Phrase) -> bool:
        a, b = one.identity, other.identity
        ways, others = (self.continuations.get(each, Counter()).keys() for each in (a, b))
        if min(len(ways - others), len(others - ways)) >= OWN_WAYS:
            return True
        # Rare continuations prove less. They do where a wrong merge would hide a real rival.
        if min(one.searched, other.searched) < RIVAL * max(one.searched, other.searched):
            return False
        ways, others = (self.all_continuations.get(each, Counter()).keys() for each in (a, b))
        fewest = min(len(ways), len(others))
        return fewest >= OWN_WAYS and len(ways & others) <= SHARED * fewest

    def _share_little(self, a: str, b: str) -> bool:
        """Whether some kind of evidence is there for both, and none shows them to be alike."""
        shares = [
            max(_share(traits[a], traits[b]), _share(traits[b], traits[a]))
            for traits in (self.continuations, self.products)
            if a in traits and b in traits
        ]
        return max(shares, default=1) < SHARED


def _pair_up(phrases: list[Phrase], evidence: _Evidence) -> list[tuple[str, str, str]]:
    """Returns each phrase that gives way, with the identity and spelling that it gives way to."""
    # The first round finds what is apart, which the second applies to longer phrases.
    for _ in range(2):
        pairs = []
        holders: dict[int, list[Phrase]] = defaultdict(list)
        for phrase in phrases:
            twins = (
                holder
                for key in (*phrase.sure_keys, phrase.likely_key)
                for holder in holders[key][:MOST_RIVALS]
                if not evidence.separates(holder, phrase, key != phrase.likely_key)
            )
            best = phrase if phrase.is_fixed else next(twins, phrase)
            for key in (*phrase.sure_keys, phrase.likely_key):
                if best not in holders[key][:MOST_RIVALS]:
                    holders[key].append(best)
            if best is not phrase:
                pairs.append((phrase.identity, best.identity, best.shown))
    return pairs


def _runs(identity: str) -> set[str]:
    words = identity.split()
    return {
        " ".join(words[start : start + size])
        for start in range(len(words))
        for size in range(1, LONGEST_ORDERED + 1)
    }


def _share(traits: Counter[str], others: Counter[str]) -> float:
    return sum(count for trait, count in traits.items() if trait in others) / traits.total()


def _continuations(work: Workspace, language: Language, queries: str) -> Traits:
    """The words that follow each phrase in a table of queries."""
    return _traits(
        work.db.execute(
            f"""SELECT identity, rtrim(next, 's'), count(*) FROM (
                    SELECT array_to_string(words[:size], ' ') AS identity, words[size + 1] AS next
                    FROM (
                        SELECT words, unnest(range(1, len(words))[:{LONGEST_ORDERED}]) AS size
                        FROM (SELECT string_split(identity, ' ') AS words FROM {queries})
                    )
                ) SEMI JOIN alike USING (identity) WHERE next NOT IN $small GROUP BY ALL""",
            {"small": sorted(language.small_words)},
        ).fetchall()
    )


def _products(work: Workspace) -> Traits:
    """The products that have each phrase as it is spelled. Few have both a word and its plural, so
    a lone word goes by their categories, or failing that by its neighbours."""
    return _traits(
        work.db.execute(
            """WITH uses AS (
                   SELECT title, text, coalesce(before, after) AS neighbour FROM all_runs
                   UNION ALL SELECT title, lower(unnest(list_append(categories, brand))), NULL
                   FROM titles
               )
               SELECT uses.text, if(
                   contains(uses.text, ' '), title::VARCHAR,
                   coalesce(rtrim(lower(categories[-1]), 's'), neighbour, title::VARCHAR)
               ), count(*)
               FROM uses JOIN titles USING (title)
               WHERE uses.text IN (SELECT identity FROM alike) GROUP BY ALL"""
        ).fetchall()
    )


def _traits(rows: Iterable[tuple[str, str, int]]) -> Traits:
    traits: dict[str, Counter[str]] = defaultdict(Counter)
    for identity, trait, count in rows:
        traits[identity][trait] = count
    return traits
