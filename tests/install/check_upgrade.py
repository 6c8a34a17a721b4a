"""A serving cluster goes from the last release to this one, as docs/cluster.md says."""

import subprocess

from foretype import Index
from tests.install.container import ROOT, install
from tests.node.clusters import SHOP, TEXTS, Balancer, Nodes
from tests.support.processes import FORETYPE, Visitors, wait_until

RELEASED = ROOT / "tests/released/0.2.0/foretype-0.2.0-py3-none-any.whl"
ANSWERED = "foretype_request_duration_seconds_count"


def test_no_request_fails_across_an_upgrade_and_a_rollback(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # spares that release its compiling
    install(RELEASED, tmp_path / "released")
    released, store = tmp_path / "released/bin/foretype", tmp_path / "store"

    def run(program, *arguments):
        subprocess.run([program, *arguments, "--store", store], check=True)
        return Index.open(store).version

    def build(program, nodes, *more):
        phrases = tmp_path / "phrases.csv"
        rows = [f"{text},{weight}" for text, weight, _ in SHOP]
        phrases.write_text("\n".join(["text,weight", *rows, *more]))
        return run(program, "build", "--phrases", phrases, "--shards", nodes.file)

    with Nodes(store, tmp_path / "old.yaml") as old, Nodes(store, tmp_path / "new.yaml") as new:
        first = build(released, old)
        run(released, "block", "add", "sofa")
        old.start(program=released)
        with (
            Balancer(old, (), program=released) as balancer,
            Visitors(balancer.port, [*TEXTS, "xettle", "lamp red"], pause=0.005) as visitors,
        ):
            visitors.wait_for_more()
            new.start()
            balancer.switch_to(new)
            wait_until(lambda: any(node.metrics()[ANSWERED] for node in new.running()))
            visitors.wait_for_more()
            assert [node.stop() for node in old.running()] == [0] * 4
            second = build(FORETYPE, new, "zebra rug,5")
            new.wait_for_version(second)
            assert balancer.suggest("zeb") == ["zebra rug"]
            visitors.wait_for_more()
            assert run(FORETYPE, "rollback") == first
            new.wait_for_version(first)
            visitors.wait_for_more()
    assert visitors.failures == []
    answers = {(each.text, each.suggestions) for seen in visitors.seen for each in seen}
    assert len(answers) == len(dict(answers)), "a text got two different answers"
    assert dict(answers)["sof"] == ()
    assert "red kettle" in dict(answers)["xettle"]
