"""From scored queries, lists and catalogues to one ranked file, by rules that see them all.

The stages hand each other tables in the workspace. A stage that changes a table in place both
takes and leaves it.

    Stage             Takes                           Leaves
    score_logs        --queries, the history          logged, rare, market_weights, newest_day
    read_curated      --phrases                       listed
    read_products     --catalog                       products, unpublished, barcodes
    derive_entries    products                        families, grouped, aliases, clauses
    lift_surges       logged, newest_day              logged, market_weights
    clean_up          logged, trusted, clauses        logged, fruitful, outcomes
    _drop_refused     logged                          logged, outcomes
    merge_duplicates  logged, grouped                 logged, grouped, aliases
    weigh_curated     listed, logged                  curated
    weigh_phrases     grouped, logged, listed         catalog_phrases
    find_answers      products, and every phrase      answers, unanswered
    sink_unanswered   logged, unanswered, fruitful    logged
    weigh_titles      families, and every weight      catalog_titles
    write_ranked      logged, curated, catalog_*      the ranked file of phrases
    add_markets       market_weights                  that file, with its markets
    write_products    products                        the ranked file of products
    write_runs        logged, rare, products          the ranked file of runs, for completions

A text has a `shown` spelling and an `identity`, which is the same for spellings of one phrase.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from foretype.errors import ForetypeError
from foretype_builder.catalog.answers import find_answers, sink_unanswered
from foretype_builder.catalog.entries import derive_entries
from foretype_builder.catalog.listing import write_products
from foretype_builder.catalog.products import drop_blocked, read_products
from foretype_builder.catalog.scale import weigh_phrases, weigh_titles
from foretype_builder.completions import MOST_TITLES, write_runs
from foretype_builder.curated import read_curated, weigh_curated
from foretype_builder.duplicates import merge_duplicates
from foretype_builder.exclusions import Exclusions
from foretype_builder.languages import Language
from foretype_builder.logs.cleanup import clean_up, drop
from foretype_builder.logs.floor import ALL_QUERIES, keep_most_searched
from foretype_builder.logs.markets import add_markets
from foretype_builder.logs.screening import BLOCKED, Screen
from foretype_builder.logs.surges import lift_surges
from foretype_builder.logs.unpublished import UnpublishedNames
from foretype_builder.merging import write_ranked
from foretype_builder.reading.loader import Input
from foretype_builder.reading.roles import CATALOG, PHRASES, QUERIES
from foretype_builder.report import create_outcomes, read_outcomes
from foretype_builder.summary import Account, Tally
from foretype_builder.workspace import Workspace


@dataclass(frozen=True)
class Assembled:
    """What the compiler takes."""

    phrases: Path
    products: Path | None
    whole: dict[str, Path]
    """By name, the ranked file of each further index, which every node will hold."""


def assemble(
    work: Workspace, inputs: Sequence[Input], exclusions: Exclusions, account: Account
) -> Assembled:
    """Runs every stage after `score_logs`, and closes the database."""
    has_log = QUERIES.name in account.inputs
    has_catalog = any(each.source.kind == CATALOG for each in inputs)
    tally = account.inputs.get(QUERIES.name, Tally())

    keep_most_searched(work)
    language = _read_site(work, inputs, exclusions, account)
    unpublished = UnpublishedNames.of(
        work.column("SELECT DISTINCT identity FROM unpublished"), language
    )
    account.unpublished = unpublished.hashes
    site = _OwnTexts(work)
    screen = Screen(work.settings, site, unpublished, exclusions.blocklist, exclusions.names)

    create_outcomes(work)
    if has_log:
        lift_surges(work, tally)
        clean_up(work, language, tally)
        _drop_refused(work, screen, tally)
        account.blocked_others = tally.removed[BLOCKED.reason] > 0
    if has_log or has_catalog:
        merge_duplicates(work, language, tally)
    if work.settings.report:
        account.outcomes = read_outcomes(work)

    weigh_curated(work)
    weigh_phrases(work)
    if has_catalog:
        find_answers(work, language)
    if has_catalog and has_log:
        sink_unanswered(work, tally)
    weigh_titles(work)

    path = work.scratch / "ranked.arrow"
    write_ranked(work, exclusions, path, account)
    if work.settings.market:
        account.for_nodes["markets"] = add_markets(work, path)
    products = write_products(work, account) if has_catalog else None
    # Runs are counted in the most popular titles, so those alone excuse their words.
    popular = _OwnTexts(work, MOST_TITLES)
    whole = write_runs(work, replace(screen, site=popular), language, path, account)
    # A site that learns from its visitors may start with nothing.
    if not (account.phrases or account.runs or work.settings.history):
        raise ForetypeError("\n  ".join(["nothing is left to suggest", *account.lines()]))
    work.db.close()  # its memory goes to the compiler
    return Assembled(path, products, whole)


def _read_site(
    work: Workspace, inputs: Sequence[Input], exclusions: Exclusions, account: Account
) -> Language:
    """Reads the lists and catalogues, and returns the site's language.

    Also leaves `trusted`: the site's own texts, which settle spellings and excuse words in the log.
    """
    read_curated(work, [each for each in inputs if each.source.kind == PHRASES])
    catalogs = [each for each in inputs if each.source.kind == CATALOG]
    account.hidden_products = read_products(work, catalogs, exclusions).entries
    account.blocked += drop_blocked(work, exclusions.blocklist)
    language = _language_of(work)
    derive_entries(work, language)
    work.db.execute(
        """CREATE VIEW trusted AS
           SELECT shown, identity FROM listed_spelled
           UNION ALL SELECT shown, identity FROM products
           UNION ALL SELECT shown, identity FROM grouped"""
    )
    return language


def _language_of(work: Workspace) -> Language:
    """The site's language, by a sample of the titles, or of the log where there are none."""
    table = "products" if work.value("SELECT count(*) FROM products") else ALL_QUERIES
    sample = work.column(f"SELECT identity FROM {table} ORDER BY hash(identity) LIMIT 2000")
    return Language.of(work.settings.languages, sample)


@dataclass(frozen=True)
class _OwnTexts:
    """The site as a build sees it: every text of its lists and catalogues."""

    work: Workspace
    most_titles: int | None = None

    def search(self, findings: set[str], among: Callable[[list[str]], set[str]]) -> set[str]:
        is_read = "true"
        if self.most_titles:
            is_read = f"""hash(identity) IN (
                SELECT hash(identity) AS name FROM products GROUP BY name
                ORDER BY max(popularity) DESC, name LIMIT {self.most_titles}
            )"""
        batches = self.work.batches(
            f"""SELECT shown FROM listed_spelled UNION ALL SELECT shown FROM grouped
                UNION ALL SELECT shown FROM products WHERE {is_read}
                UNION ALL SELECT barcode FROM barcodes WHERE {is_read}"""
        )
        return set().union(*self.work.map(partial(_on_texts, among), batches))


def _on_texts(function: Callable[[list[str]], set[str]], batch: pa.RecordBatch) -> set[str]:
    return function(batch.column(0).to_pylist())


def _drop_refused(work: Workspace, screen: Screen, tally: Tally) -> None:
    """Takes out of `logged` what a rule of the screen refuses, and notes it in `outcomes`."""
    work.progress("Screening queries")
    verdicts = screen.verdicts(work.column("SELECT shown FROM logged"))
    columns = {
        "shown": [*verdicts],
        "rule": [rule.name for rule in verdicts.values()],
        "reason": [rule.reason for rule in verdicts.values()],
    }
    work.create("refused", pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))))
    drop(work, "FROM refused", tally)
