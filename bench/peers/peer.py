"""What every peer goes through: a build, a check of its answers, and only then the clock."""

import os
import random
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from http.client import HTTPResponse
from itertools import islice, starmap
from pathlib import Path
from socket import create_connection
from statistics import fmean
from typing import Any, ClassVar

import httpx
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from bench import visitors
from bench.builds import Build, kept
from bench.calls import time_calls
from bench.corpus import Corpus, Source
from bench.load import full_load, steady_load
from bench.programs import Server, output_of, program
from bench.results import Figures
from foretype.cluster import Address
from foretype.errors import ForetypeError
from foretype_builder.evaluation.keystrokes import WAYS, keystrokes

LIMIT = 10
CHECKED, JUDGED = 200, 1000
CATEGORY = "c1"
LEAST_ANSWERED, LEAST_WITH_HEAVIEST = 0.9, 0.5
LIGHT_RATE = 100
WARM_UP_SECONDS = 2

Suggest = Callable[[str], Sequence[str]]


@dataclass
class Peer(ABC):
    source: Source
    seconds: int
    name: ClassVar[str]
    corrects: ClassVar[bool] = False
    filters: ClassVar[bool] = False

    @abstractmethod
    def version(self) -> str:
        """Raises NotInstalledError."""

    def _build(self) -> Build:
        """Into `folder`, on two cores. The clock starts with the input in the peer's format."""
        raise NotImplementedError

    @abstractmethod
    def measure(self) -> Figures:
        """By way of `over_http`, `in_process` or both."""

    def build(self, *, again: bool = False) -> Build:
        return kept(self.folder, self.version(), self._build, again=again)

    @property
    def corpus(self) -> Corpus:
        return self.source.full

    @property
    def folder(self) -> Path:
        return self.corpus.folder / type(self).__name__.lower()

    @cached_property
    def ranked(self) -> pa.Table:
        """Text, category, lower-case `key`, and `score`: the same order as a whole number."""
        phrases = self.corpus.phrases.sort_by([("weight", "descending")]).drop_columns("weight")
        keys = [text.lower() for text in phrases["text"].to_pylist()]
        return phrases.append_column("key", [keys]).append_column(
            "score", [range(len(keys), 0, -1)]
        )

    @cached_property
    def trials(self) -> dict[str, list[tuple[str, str]]]:
        """For each way of typing, wanted phrases with one of their keystrokes."""
        chance, phrases = random.Random(visitors.SEED), [*map(str.lower, self.corpus.wanted)]

        def trials(way: str) -> Iterator[tuple[str, str]]:
            for turn, phrase in enumerate(phrases):
                if typed := keystrokes(phrase, way, turn):
                    yield phrase, chance.choice(typed)

        return {way: [*islice(trials(way), JUDGED)] for way in WAYS}

    def quality(self, suggest: Suggest) -> Figures:
        """MRR@10 and success@10, for each way of typing."""

        def reciprocal_rank(phrase: str, typed: str) -> float:
            answer = [suggestion.lower() for suggestion in suggest(typed)]
            return 1 / (answer.index(phrase) + 1) if phrase in answer else 0

        ranks = {
            way: [*starmap(reciprocal_rank, each)] for way, each in self.trials.items() if each
        }
        return {
            way: {"mrr": fmean(each), "success": fmean(map(bool, each))}
            for way, each in ranks.items()
        }

    def check(self, suggest: Suggest) -> Figures:
        """Judges the answers, once enough prefixes have found the heaviest that starts so."""
        keys, typed = self.ranked["key"], self.corpus.prefixes[:CHECKED]
        answered = with_heaviest = 0
        for text in typed:
            answer = [suggestion.lower() for suggestion in suggest(text)]
            place = pc.index(pc.starts_with(keys, text.lower()), True).as_py()
            answered += bool(answer)
            with_heaviest += keys[place].as_py() in answer
        answered_share, heaviest_share = answered / len(typed), with_heaviest / len(typed)
        if answered_share < LEAST_ANSWERED or heaviest_share < LEAST_WITH_HEAVIEST:
            raise ForetypeError(
                f"{self.name} is not set up right: it answered {answered_share:.0%} of prefixes, "
                f"{heaviest_share:.0%} with their heaviest match"
            )
        return {"quality": self.quality(suggest)}

    def in_process(self, suggest: Suggest) -> Figures:
        checked = self.check(suggest)
        return checked | {"calls": asdict(time_calls(suggest, self.corpus.prefixes, self.seconds))}

    def through_api(self, address: Address) -> Figures:
        """For a server behind the gateway."""

        def request_for(text: str, category: str | None) -> bytes:
            return visitors.requests([text], f"&category={category}" if category else "")[0]

        return self.over_http(address, request_for, lambda reply: reply["suggestions"])

    def over_http(
        self,
        address: Address,
        request_for: Callable[[str, str | None], bytes],
        texts_in: Callable[[Any], Sequence[str]],
    ) -> Figures:
        """`request_for` takes the text and a category. The checks send what the loads do."""

        def suggest(text: str, category: str | None = None) -> Sequence[str]:
            return texts_in(_exchange(address, request_for(text, category)))

        def rate(texts: Sequence[str], category: str | None = None) -> Figures:
            requests = [request_for(text, category) for text in texts]
            self.warm_up(address, requests)
            return asdict(full_load(address, requests, self.seconds))

        prefixes, figures = self.corpus.prefixes, self.check(suggest)
        figures |= self.loads(address, [request_for(text, None) for text in prefixes])
        if self.corrects:
            figures["typos"] = rate(visitors.mistyped(self.corpus.wanted))
        if self.filters:
            found = {each for text in prefixes[:CHECKED] for each in suggest(text, CATEGORY)}
            passing = self.ranked.filter(pc.field("category") == CATEGORY)["text"].to_pylist()
            if not found or not found <= {*passing}:
                raise ForetypeError(f"{self.name} is not set up right: its filter does not work")
            figures["filtered"] = rate(prefixes, CATEGORY)
        return figures

    def warm_up(self, address: Address, requests: Sequence[bytes]) -> None:
        """From the other end, or a slow peer would be timed on just what its caches have seen."""
        full_load(address, requests[::-1], WARM_UP_SECONDS)

    def loads(self, address: Address, requests: Sequence[bytes]) -> Figures:
        self.warm_up(address, requests)
        full = full_load(address, requests, self.seconds)
        light = steady_load(address, requests[len(requests) // 2 :], self.seconds, LIGHT_RATE, 8)
        return {"full": asdict(full), "light": asdict(light)}


def unprivileged(folder: Path) -> dict[str, Any]:
    """`Popen` options for a server that refuses to run as root. It is given the folder."""
    if os.geteuid():
        return {"cwd": folder}
    for path in folder, *folder.rglob("*"):
        shutil.chown(path, "nobody")
    return {"cwd": folder, "user": "nobody"}


def client_of(server: Server) -> httpx.Client:
    """Speaks JSON, waits as long as a build takes, and raises on a refusal."""

    def check(response: httpx.Response) -> None:
        if response.is_error:
            raise ForetypeError(f"{response.url}: {response.read().decode()}")

    return httpx.Client(
        base_url=f"http://{server.address}",
        headers={"content-type": "application/json"},
        timeout=None,
        trust_env=False,
        event_hooks={"response": [check]},
    )


def version_of(name: str, option: str = "--version") -> str:
    return _number_in(output_of([program(name), option]))


def version_of_jar(folder: Path, name: str) -> str:
    return _number_in(" ".join(jar.name for jar in folder.glob(f"{name}-*.jar")))


def _number_in(text: str) -> str:
    found = re.search(r"\d+(\.\d+)+", text)
    return found[0] if found else "unknown"


def _exchange(address: Address, request: bytes) -> Any:
    with create_connection(address, timeout=30) as connection:
        connection.sendall(request)
        with HTTPResponse(connection) as response:
            response.begin()
            body = response.read()
    if response.status != 200:
        raise ForetypeError(f"{request!r} got {response.status}: {body!r}")
    return orjson.loads(body)
