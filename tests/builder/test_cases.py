"""Runs tests/cases/builds.jsonl. To add a case, add its line there and its inputs to files/.

`build` holds the arguments of `foretype build`, and `rules` names a rules file. `q` is then typed,
with `filters` and `market`. Without regard to case, the answer starts with `first`, has `includes`
and lacks `excludes`. `product` gives fields of the first product, and `suggestion` of the first
suggestion. With `may_stop`, a build that stops and names the option to give is right too.
"""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from foretype import Index
from foretype.errors import ForetypeError
from foretype_cli.commands import build, rules

CASES = Path(__file__).parents[1] / "cases"
LINES = (CASES / "builds.jsonl").read_text("utf-8").splitlines()


def run(command, *arguments):
    result = CliRunner().invoke(command, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def lowered(texts):
    return [text.lower() for text in texts]


@pytest.mark.parametrize("case", [*map(json.loads, LINES)], ids=lambda case: case["name"])
def test_case(case, tmp_path, monkeypatch):
    monkeypatch.chdir(CASES / "files")
    store = tmp_path / "store"
    try:
        run(build.command, "--store", store, *case["build"])
    except ForetypeError as error:
        if case.get("may_stop") and "--column" in str(error):
            return
        raise
    if "rules" in case:
        run(rules.command, "set", case["rules"], "--store", store)

    index = Index.open(store)
    options = {name: case[name] for name in ("filters", "market") if name in case}
    answer, first = lowered(index.suggest(case["q"], **options)), lowered(case.get("first", []))
    assert answer[: len(first)] == first
    assert {*lowered(case.get("includes", []))} <= {*answer}
    assert {*lowered(case.get("excludes", []))}.isdisjoint(answer)
    for name, lookup in ("product", index.products), ("suggestion", index.explain):
        if wanted := case.get(name):
            found = lookup(case["q"], **options)[0]
            assert {field: getattr(found, field) for field in wanted} == wanted
