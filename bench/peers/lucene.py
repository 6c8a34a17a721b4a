"""Lucene's weighted FST, from OpenSearch's jars. Wfst.java builds it and times it inside Java."""

import json
from pathlib import Path

from bench.builds import Build
from bench.peers.opensearch import home, java
from bench.peers.peer import CHECKED, LIMIT, Peer, version_of_jar
from bench.programs import SERVER_CORE, TWO_CORES, output_of, pinned
from bench.results import Figures


class Lucene(Peer):
    name = "Lucene WFST"

    def version(self) -> str:
        return version_of_jar(home() / "lib", "lucene-suggest")

    def _build(self) -> Build:
        keys, scores = (self.ranked[name].to_pylist() for name in ("key", "score"))
        lines = "".join(f"{key}\t{score}\n" for key, score in zip(keys, scores, strict=True))
        seconds = float(self._run(TWO_CORES, lines, "build"))
        return Build(seconds, (self.folder / "wfst").stat().st_size)

    def measure(self) -> Figures:
        typed = self.corpus.prefixes
        asked = typed[:CHECKED] + [text for each in self.trials.values() for _, text in each]
        answers = self._run([SERVER_CORE], _lines(asked), "answer", LIMIT).split("\n")
        found = dict(zip(asked, answers, strict=False))
        checked = self.check(lambda text: found[text].split("\t")[1:])
        timing = self._run([SERVER_CORE], _lines(typed), "time", LIMIT, self.seconds)
        return checked | {"calls": json.loads(timing)}

    def _run(self, cores: list[int], lines: str, *arguments: object) -> str:
        source = Path(__file__).with_name("Wfst.java")
        command = pinned(cores, java(), "-cp", home() / "lib" / "*", source, *arguments)
        return output_of(command, input=lines, encoding="utf-8", cwd=self.folder)


def _lines(typed: list[str]) -> str:
    return "".join(f"{text.lower()}\n" for text in typed)
