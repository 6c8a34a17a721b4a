"""Gives each query a weight of its own in the markets where it reaches the privacy floor.

That weight is the overall one, plus the market's own searches times a gain. So a market with few
searches leans on the overall ranking, and no query needs a weight where nobody searched for it.
"""

from collections import defaultdict
from pathlib import Path

import pyarrow as pa

from foretype.search.request import normal_market
from foretype.text.spelling import identity_all, identity_of
from foretype_builder.compiler import PHRASES
from foretype_builder.logs.floor import find_above_floor
from foretype_builder.reading.cells import each_distinct
from foretype_builder.reading.roles import NO_CLIENT
from foretype_builder.workspace import Workspace

TABLE = "CREATE TABLE market_weights (shown VARCHAR, market VARCHAR, weight DOUBLE)"
PRIOR = 1000
"""A market with this many searches counts as much as the overall ranking does."""
LEAST_GAIN = 4
MOST_OWN = 15
"""However large a market, it counts at most this many times as much. So what only the overall
ranking has, such as a catalogue's phrases, stays within reach."""
_LONGEST_NAME = 64


def with_market_names(rows: pa.RecordBatch) -> pa.RecordBatch:
    names = each_distinct(rows["market"], market_name, pa.string())
    return rows.drop_columns("market").append_column("market", names)


def market_name(cell: str) -> str | None:
    name = normal_market(cell)
    is_namibia = name == "na"
    is_unknown = name in NO_CLIENT and not is_namibia
    return None if is_unknown or len(name) > _LONGEST_NAME else name


def weigh_markets(work: Workspace) -> None:
    """Fills `market_weights`, by sharing out the weight of each query in `public`."""
    searches = "(FROM counted WHERE market IS NOT NULL)"
    find_above_floor(work, "popular_markets", searches, "query, market")
    work.db.execute(
        """INSERT INTO market_weights
           WITH visits AS (
               SELECT query, market, if(client IS NULL, sum(count), 1) * any_value(factor) AS visits
               FROM counted WHERE client IS NOT NULL OR users IS NOT NULL OR NOT has_ids
               GROUP BY query, market, slot, client
           ), shares AS (
               SELECT query, market,
                      sum(visits) / sum(sum(visits)) OVER (PARTITION BY query) AS share
               FROM visits GROUP BY query, market
           )
           SELECT shown, market, printf('%.10g', weight * share)::DOUBLE
           FROM shares SEMI JOIN popular_markets USING (query, market) JOIN public USING (query)"""
    )


def add_markets(work: Workspace, ranked: Path) -> dict[str, float]:
    """Adds the column `markets` to a ranked file. Returns the markets, as a manifest has them."""
    own = _own_searches(work)
    overall = work.value("SELECT coalesce(sum(weight ORDER BY weight), 0) FROM logged")
    totals: dict[str, float] = defaultdict(float)
    for weights in own.values():
        for market, weight in weights.items():
            totals[market] += weight
    gains = {
        market: min(max(overall / PRIOR, LEAST_GAIN), MOST_OWN * overall / total)
        for market, total in sorted(totals.items())
        if total and overall
    }
    field, without = PHRASES.field("markets"), ranked.rename(ranked.with_suffix(".overall"))
    with (
        pa.ipc.open_file(without) as source,
        pa.ipc.new_file(ranked, source.schema.append(field)) as target,
    ):
        for batch in map(source.get_batch, range(source.num_record_batches)):
            identities, weights = identity_all(batch["text"].to_pylist()), batch["weight"]
            markets = [
                [
                    {"market": market, "weight": weight + gains[market] * searches}
                    for market, searches in own.get(identity, {}).items()
                    if market in gains
                ]
                for identity, weight in zip(identities, weights.to_pylist(), strict=True)
            ]
            target.write_batch(batch.append_column(field, pa.array(markets, field.type)))
    return {market: 1 + gain * totals[market] / overall for market, gain in gains.items()}


def _own_searches(work: Workspace) -> dict[str, dict[str, float]]:
    """By phrase and market. A query that was merged into another counts for that one."""
    merged = work.db.sql("SELECT query, merged_into FROM outcomes WHERE action = 'merged'")
    heirs = {identity_of(query): identity_of(heir) for query, heir in merged.fetchall()}
    own: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for batch in work.batches("FROM market_weights ORDER BY ALL"):
        for shown, market, weight in zip(*batch.to_pydict().values(), strict=True):
            identity, passed = identity_of(shown), set()
            while identity in heirs and identity not in passed:
                passed.add(identity)
                identity = heirs[identity]
            own[identity][market] += weight
    return own
