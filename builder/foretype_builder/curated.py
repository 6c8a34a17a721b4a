"""Curated lists, taken as they are."""

from collections.abc import Sequence

from foretype_builder.reading.loader import Input
from foretype_builder.spelling import spell
from foretype_builder.tags import with_tag_lists
from foretype_builder.workspace import Workspace


def read_curated(work: Workspace, inputs: Sequence[Input]) -> None:
    """Reads the lists. Leaves `listed` and its view `listed_spelled`, where weights may be null."""
    work.db.execute(
        "CREATE TABLE listed (text VARCHAR, weight DOUBLE, tags VARCHAR[], source VARCHAR)"
    )
    for each in inputs:
        rows = map(with_tag_lists, each.read(work.progress))
        work.load("listed", rows, f"text, weight, tags, '{each.source.label}'")
        each.judge()
    work.progress("Tidying phrases")
    spell(work, "listed", inputs[0].tally if inputs else None)


def weigh_curated(work: Workspace) -> None:
    """Takes `listed` and `logged`, and leaves `curated`, with a weight for every phrase.

    A list with no weights sits in the middle of the log, if there is one.
    """
    work.db.execute(
        """UPDATE listed SET weight = usual FROM (
               SELECT source, if(count(weight) > 0, least(min(weight), 1),
                                 (SELECT coalesce(median(weight), 1) FROM logged)) AS usual
               FROM listed GROUP BY source HAVING count(weight) < count(*)
           ) lists WHERE listed.source = lists.source AND weight IS NULL;

           CREATE VIEW curated AS
           SELECT shown, identity, weight, 'phrase' AS kind, source, tags FROM listed_spelled"""
    )
