"""From scored queries, lists and catalogues to one ranked file, by rules that see them all.

The stages hand each other tables in the workspace:

    --queries  searches -> logged (cleaned up and screened in place) -+
    --phrases  listed -> curated -------------------------------------+-> offered -> ranked.arrow
    --catalog  offers -> products -> entries -> catalog --------------+
"""

from collections.abc import Sequence
from pathlib import Path

from foretype.errors import ForetypeError
from foretype_builder.catalog.groups import derive_groups
from foretype_builder.catalog.products import read_products
from foretype_builder.catalog.scale import weigh_catalog
from foretype_builder.curated import read_curated, weigh_curated
from foretype_builder.exclusions import Exclusions
from foretype_builder.logs.cleanup import clean_up
from foretype_builder.logs.screening import screen
from foretype_builder.merging import write_ranked
from foretype_builder.reading.loader import Input
from foretype_builder.reading.roles import CATALOG, PHRASES, QUERIES
from foretype_builder.summary import Account
from foretype_builder.workspace import Workspace


def assemble(
    work: Workspace, inputs: Sequence[Input], exclusions: Exclusions, account: Account
) -> Path:
    """Takes over once `logged` is made. Returns the ranked file."""
    read_curated(work, [each for each in inputs if each.source.kind == PHRASES])
    read_products(work, [each for each in inputs if each.source.kind == CATALOG], exclusions)
    derive_groups(work)
    if tally := account.inputs.get(QUERIES.name):
        # The site's own words, which settle spellings and excuse words in the log.
        work.db.execute(
            """CREATE VIEW trusted AS
               SELECT shown, identity FROM listed_spelled
               UNION ALL SELECT shown, identity FROM entries"""
        )
        clean_up(work, tally)
        screen(work, tally)
    weigh_curated(work)
    weigh_catalog(work)
    path = work.scratch / "ranked.arrow"
    write_ranked(work, exclusions, path, account)
    # A site that learns from its visitors may start with nothing.
    if not account.phrases and not work.settings.history:
        raise ForetypeError("\n  ".join(["nothing is left to suggest", *account.lines()]))
    work.db.close()  # its memory goes to the compiler
    return path
