"""Joins the phrases of all inputs into the one ranked file that the compiler takes."""

from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from foretype.blocklist import Blocklist
from foretype.names import Names
from foretype_builder import tags
from foretype_builder.compiler import PHRASES
from foretype_builder.exclusions import Exclusions
from foretype_builder.settings import Settings
from foretype_builder.summary import Account
from foretype_builder.workspace import Workspace

KINDS = ["product", "brand", "category", "phrase", "query", "pair", "mined"]
"""When phrases merge, the first of these gives the kind and source. A title gives way to a search
of the same name, and the last two are published as a category and a phrase."""
PUBLISHED_KIND = "CASE kind WHEN 'pair' THEN 'category' WHEN 'mined' THEN 'phrase' ELSE kind END"


def write_ranked(work: Workspace, exclusions: Exclusions, path: Path, account: Account) -> None:
    work.progress("Ranking phrases")
    work.db.execute(
        """CREATE VIEW offered AS
           FROM catalog_phrases UNION ALL BY NAME FROM catalog_titles
           UNION ALL BY NAME FROM curated UNION ALL BY NAME
           SELECT shown, identity, weight, 'query' AS kind, 'queries' AS source, tags FROM logged"""
    )
    account.withdrawn = _leave_out_withdrawn(work, exclusions.names)
    account.merged = _merge_repeats(work)
    _write(work, exclusions.blocklist, path, account)


def _leave_out_withdrawn(work: Workspace, names: Names) -> int:
    """Makes `candidates`. Returns how many phrases it lacks."""
    if not names.spellings:
        work.db.execute("CREATE VIEW candidates AS FROM offered")
        return 0
    # A product with an id goes by that alone: a twin of the same name may still be on sale.
    by_name = "kind NOT IN ('brand', 'category', 'pair') AND id IS NULL"
    work.db.execute("CREATE TABLE withdrawn (shown VARCHAR, kind VARCHAR)")
    texts = work.batches(f"SELECT shown, kind FROM offered WHERE {by_name}")
    work.load("withdrawn", work.map(partial(_among, names), texts))
    gone = f"kind || shown IN (SELECT kind || shown FROM withdrawn) AND {by_name}"
    work.db.execute(f"CREATE VIEW candidates AS FROM offered WHERE NOT ({gone})")
    return int(work.value(f"SELECT count(DISTINCT identity) FROM offered WHERE {gone}"))


def _merge_repeats(work: Workspace) -> int:
    """Makes `merged`, with one row for each `repeated` phrase. Returns how many rows that saves."""
    # Few phrases repeat. Finding them by hash first spares the rest a wide grouping.
    work.db.execute(
        f"""CREATE TABLE repeated AS
            SELECT hash(identity) AS hash, count(*) AS times FROM candidates
            GROUP BY hash HAVING times > 1;

            CREATE TABLE merged AS
            WITH spellings AS (
                SELECT *, source LIKE 'catalog%' AS in_catalog,
                       kind = 'product' AND bool_or(kind NOT IN ('product', 'phrase'))
                           OVER (PARTITION BY identity) AS gives_way,
                       -- A title that several products have leads to none: it is a search.
                       min(coalesce(id, url)) OVER (PARTITION BY identity)
                           = max(coalesce(id, url)) OVER (PARTITION BY identity) AS is_sole,
                       sum(weight) OVER (PARTITION BY identity, shown) AS total
                FROM candidates WHERE hash(identity) IN (SELECT hash FROM repeated)
            )
            SELECT identity, arg_min(shown, (list_position({KINDS}, kind), -total, shown)) AS shown,
                   unnest(arg_min(
                       {{'kind': kind, 'source': source, 'categories': categories,
                         'id': if(is_sole, id, NULL), 'url': if(is_sole, url, NULL),
                         'image': if(is_sole IS false, NULL, image)}},
                       (gives_way, list_position({KINDS}, kind), -total, shown, -weight, source, id)
                   )),
                   -- A product named like its category has already been counted in that.
                   -- Rounding makes the sum the same in whichever order it is added up.
                   printf('%.13g', least(
                       max(if(in_catalog, weight, 0)) + sum(if(in_catalog, 0, weight)), 1e308
                   ))::DOUBLE AS weight,
                   {tags.UNION if work.settings.tags else "NULL::VARCHAR[]"} AS tags
            FROM spellings GROUP BY identity"""
    )
    repeats = work.value("SELECT coalesce(sum(times), 0) FROM repeated")
    return int(repeats - work.value("SELECT count(*) FROM merged"))


def _write(work: Workspace, blocklist: Blocklist, path: Path, account: Account) -> None:
    columns = _columns(work.settings)
    joins = ""
    if "aliases" in columns:
        # A rare `case iphone` must not make all of `iphone case` a match at the start of `ca`.
        joins += """ LEFT JOIN (
            SELECT identity, list_sort(list(DISTINCT alias) FILTER (starts_alike)) AS aliases,
                   list_sort(list(DISTINCT alias) FILTER (NOT starts_alike)) AS keywords
            FROM (
                SELECT *, translate(lower(alias), ' -', '')[:3] = translate(identity, ' -', '')[:3]
                          AS starts_alike
                FROM aliases
            ) GROUP BY ALL
        ) USING (identity)"""
    if work.settings.catalog:
        joins += " LEFT JOIN answers ON phrase = hash(identity)"
    # Sorting wide rows while it still joins them, DuckDB runs out of memory and does not spill.
    work.db.execute(
        f"""CREATE {"TABLE" if joins else "VIEW"} unranked AS
            SELECT shown AS text, {", ".join(f"{sql} AS {name}" for name, sql in columns.items())}
            FROM (
                FROM candidates ANTI JOIN repeated ON hash(identity) = hash
                UNION ALL BY NAME FROM merged
            ) own {joins}"""
    )
    batches = work.batches("FROM unranked ORDER BY weight DESC, text")
    screen = partial(_without_blocked, blocklist)
    screened = (
        work.map(screen, batches) if blocklist.term_count else ((batch, 0) for batch in batches)
    )
    schema = pa.schema([PHRASES.field(name) for name in ["text", *columns]])
    with pa.ipc.new_file(path, schema) as file:
        for batch, hidden in screened:
            if len(batch):
                file.write_batch(batch.cast(schema))
            account.phrases += len(batch)
            account.blocked += hidden


def _columns(settings: Settings) -> dict[str, str]:
    """Returns SQL for each column of the ranked file. Narrow rows sort faster."""
    columns = {"weight": "weight"}
    if settings.tags:
        columns["tags"] = "own.tags"
    # One list alone needs only the compiler's defaults.
    if not len(settings.phrases) == sum(settings.sources.values()) == 1:
        columns |= {"kind": PUBLISHED_KIND, "source": "source"}
    if settings.queries or settings.history or settings.catalog:
        columns |= {name: name for name in ("aliases", "keywords")}
    if settings.catalog:
        columns |= {name: name for name in ("id", "url", "image")}
        columns["categories"] = "coalesce(answers.categories, own.categories)"
    if settings.catalog and settings.tags:
        # These have their own products, and not all that mention them.
        found = "if(kind IN ('brand', 'category', 'product'), NULL, answers.tags)"
        columns["tags"] = f"list_sort(list_distinct(list_concat(own.tags, {found})))"
    return columns


def _among(names: Names, batch: pa.RecordBatch) -> pa.RecordBatch:
    """A title that only rewords a name is another product's."""
    named = batch.filter(pa.array(names.hold_all(batch["shown"].to_pylist()), pa.bool_()))
    is_spelled = pa.array(names.spelled_in(named["shown"].to_pylist()), pa.bool_())
    return named.filter(pc.or_(is_spelled, pc.not_equal(named["kind"], "product")))


def _without_blocked(blocklist: Blocklist, batch: pa.RecordBatch) -> tuple[pa.RecordBatch, int]:
    hidden = pa.array(blocklist.hides_all(batch["text"].to_pylist()), pa.bool_())
    return batch.filter(pc.invert(hidden)), hidden.true_count
