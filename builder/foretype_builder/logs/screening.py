"""Drops the logged queries that must not be published, however many people made them."""

from collections.abc import Iterable
from functools import partial

import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.logs.offensive import word_list
from foretype_builder.logs.privacy import is_personal
from foretype_builder.settings import Policy
from foretype_builder.summary import Tally
from foretype_builder.workspace import Workspace

PLACEHOLDERS = (
    "(not set)",
    "(not provided)",
    "(other)",
    "(none)",
    "[object object]",
    "{search_term_string}",
)
"""What analytics tools, faulty pages and crawlers put in place of a query."""


def screen(work: Workspace, tally: Tally) -> None:
    work.progress("Screening queries")
    settings = work.settings
    languages = None if "offensive" in settings.without else tuple(settings.languages)
    work.db.execute("CREATE TABLE flagged (shown VARCHAR, personal BOOLEAN, terms VARCHAR[])")
    work.load(
        "flagged", work.map(partial(_flag, languages), work.batches("SELECT shown FROM logged"))
    )

    def drop(reason: str, condition: str) -> None:
        rows = work.db.execute(f"DELETE FROM logged WHERE {condition} RETURNING rows").fetchall()
        tally.removed[reason] += sum(count for (count,) in rows)

    drop("personal data", "shown IN (SELECT shown FROM flagged WHERE personal)")
    drop("placeholders", f"identity IN {PLACEHOLDERS}")
    if languages is not None:
        _excuse_own_words(work, languages)
        drop(
            "offensive",
            """shown IN (SELECT shown FROM (SELECT shown, unnest(terms) AS term FROM flagged)
                         WHERE term NOT IN (FROM excused))""",
        )
    # A one-word name, such as Helmet, is a word that people seek and not only that product.
    drop(
        "the name of an unpublished product",
        """identity LIKE '% %' AND identity IN (SELECT identity FROM unpublished)
           AND identity NOT IN (SELECT identity FROM trusted)""",
    )
    if settings.policy:
        work.db.execute("CREATE TABLE refused (shown VARCHAR)")
        judge = partial(_refused, settings.policy)
        work.load("refused", map(judge, work.batches("SELECT shown FROM logged")))
        drop("refused by --policy", "shown IN (FROM refused)")


def _flag(languages: tuple[str, ...] | None, batch: pa.RecordBatch) -> pa.RecordBatch:
    texts = batch["shown"].to_pylist()
    personal = list(map(is_personal, texts))
    terms = [[]] * len(texts) if languages is None else word_list(languages).find_all(texts)
    flags = {
        "shown": batch["shown"],
        "personal": pa.array(personal, pa.bool_()),
        "terms": pa.array(terms, pa.list_(pa.string())),
    }
    flagged = [bool(a or b) for a, b in zip(personal, terms, strict=True)]
    return pa.record_batch(flags).filter(pa.array(flagged, pa.bool_()))


def _excuse_own_words(work: Workspace, languages: tuple[str, ...]) -> None:
    """A shop that sells nude lipstick may suggest it."""
    work.db.execute("CREATE TABLE excused (term VARCHAR)")
    if work.value("SELECT count(*) FROM flagged WHERE len(terms) > 0"):
        own = work.batches("SELECT shown FROM trusted")
        work.load("excused", work.map(partial(_terms, languages), own))


def _terms(languages: tuple[str, ...], batch: pa.RecordBatch) -> pa.RecordBatch:
    found = word_list(languages).find_all(batch["shown"].to_pylist())
    return pa.record_batch({"term": pa.array(set().union(*found), pa.string())})


def _refused(policy: Policy, batch: pa.RecordBatch) -> pa.RecordBatch:
    return batch.filter(pa.array(policy_refuses(policy, batch["shown"].to_pylist()), pa.bool_()))


def policy_refuses(policy: Policy, queries: list[str]) -> list[bool]:
    answer = policy(queries)
    # A label or a score would count as true, and publish what the classifier meant to refuse.
    verdicts = list(answer) if isinstance(answer, Iterable) else [answer]
    if odd := [verdict for verdict in verdicts if verdict not in (True, False)]:
        kind = type(odd[0]).__name__
        raise ForetypeError(f"--policy must give True or False for each query, and gave a {kind}")
    if len(verdicts) != len(queries):
        raise ForetypeError(f"--policy gave {len(verdicts)} answers for {len(queries)} queries")
    return [not allowed for allowed in verdicts]
