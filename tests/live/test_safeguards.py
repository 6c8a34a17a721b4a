"""A policy, a draft and a planted phrase, through the commands as an operator runs them."""

from foretype import Index
from tests.live.site import Live, run, searches
from tests.support.processes import wait_until


def test_what_was_kept_out_stays_out(tmp_path):
    store, rules, catalog = tmp_path / "store", tmp_path / "rules.py", tmp_path / "products.csv"
    rules.write_text("def allow(queries):\n    return ['rival' not in q for q in queries]\n")
    catalog.write_text("name,status\nRed Lamp X9,draft\nRed Rug,active\n")
    policy = "--policy", f"{rules}:allow"
    build = "build", "--store", store, "--catalog", catalog, "--history", f"{store}-history"
    assert run(*build, *policy).returncode == 0
    for forgetful in build, ("live", "--store", store, "--port", 0):
        assert "screened with --policy rules.py:allow" in run(*forgetful).stderr

    with Live(store, *policy) as live:
        queries = "red lamp x9", "red rival", "red planted"
        live.post([event for query in queries for event in searches(query)])
        wait_until(lambda: {*Index.open(store).suggest("red")} == {"red planted", "Red Rug"})
        assert run("trends", "clear", "--store", store).returncode == 0

    assert "left out: 12 searches behind cleared trends" in run(*build, *policy).stdout
    assert Index.open(store).suggest("red") == ["Red Rug"]
    assert run(*build, "--give-up", "policy").returncode == 0
    assert Index.open(store).suggest("red") == ["red rival", "Red Rug"]

    assert run(*build, *policy).returncode == 0
    assert "--give-up policy" in run("rollback", "--store", store).stderr
    assert Index.open(store).suggest("red") == ["Red Rug"]
    assert run("rollback", "--store", store, "--give-up", "policy").returncode == 0
    assert Index.open(store).suggest("red") == ["red rival", "Red Rug"]
