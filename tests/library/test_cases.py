import json
from pathlib import Path

import pytest

from foretype.blocklist import Blocklist, Term
from tests.support.snapshots import index_of

LINES = (Path(__file__).parents[1] / "cases/matching.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize("shards", [1, 8])
@pytest.mark.parametrize("case", [*map(json.loads, LINES)], ids=lambda case: case["name"])
def test_case(case, shards):
    blocklist = Blocklist(map(Term, case.get("blocked", ())))
    languages = case.get("language", "").split()
    index = index_of(case["phrases"], blocklist, shards=shards, languages=languages)
    answer = index.suggest(case["q"])
    expected = case["expect"]
    match case["mode"]:
        case "exact":
            assert answer == expected
        case "first":
            assert answer[: len(expected)] == expected
        case "includes":
            assert set(expected) <= set(answer)
        case mode:
            assert mode == "excludes"
            assert set(expected).isdisjoint(answer)
