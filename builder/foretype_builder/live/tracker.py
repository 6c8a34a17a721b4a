"""Follows the history, and publishes its trends. Workers on one history all find the same."""

from foretype.blocklist import Blocklist
from foretype.overlay import Names
from foretype.store import Store
from foretype.store.documents import BLOCKLIST, CHANGES, unpack_overlay
from foretype.store.state import Document
from foretype_builder.live.history import History
from foretype_builder.live.options import Options
from foretype_builder.live.overlays import LiveVersion
from foretype_builder.live.rising import Judge
from foretype_builder.live.trends import publish_trends, read_trends
from foretype_builder.live.window import Window
from foretype_builder.settings import Settings

CATCH_UP_ROWS = 500_000
"""How far back a worker reads when it starts, or has fallen behind."""
BASELINE_WINDOWS = 6
"""With fewer, the live version's weights stand in for a baseline."""


class Tracker:
    def __init__(
        self,
        store: Store,
        history: History,
        live: LiveVersion,
        settings: Settings,
        options: Options,
    ) -> None:
        self._store, self._history, self._live, self._settings = store, history, live, settings
        self._options = options
        self._history_id = history.ledger().id
        self._window = Window(options.trend_seconds)
        self._commit = 0
        self._judge: Judge | None = None
        self._documents: list[Document | None] = []
        self._blocklist = Blocklist()
        self._removed = Names([])

    def step(self, now: float) -> int:
        """Returns how many trends there are."""
        document, window = read_trends(self._store), self._window
        window.since = document.since
        searches, self._commit = self._history.read_since(self._commit, CATCH_UP_ROWS)
        if "no-results" not in self._settings.without:
            searches = searches.filter(searches["results"].fill_null(1).cast("bool"))
        if len(searches):
            window.add(searches, now)
        if document.paused:
            return 0
        self._follow_documents()
        judge = self._current_judge()
        trends = judge.trends(
            window.busiest(judge.min_clients, now),
            now,
            self._blocklist,
            self._removed,
            knows_baseline=window.baseline.windows >= BASELINE_WINDOWS,
        )
        if trends or self._history_id in document.shares:
            publish_trends(self._store, self._history_id, self._commit, trends, document.since, now)
        return len(trends)

    def _current_judge(self) -> Judge:
        index = self._live.index()
        if self._judge is None or self._judge.index is not index:
            self._judge = Judge(index, self._settings, self._options)
        return self._judge

    def _follow_documents(self) -> None:
        documents = [*map(self._store.state().documents.get, (BLOCKLIST, CHANGES))]
        if documents != self._documents:
            self._blocklist = self._store.blocklist()
            if data := self._store.document(CHANGES):
                self._removed = Names(unpack_overlay(CHANGES, data)["removed_texts"])
            self._documents = documents
