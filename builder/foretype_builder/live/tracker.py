"""Follows the history, and publishes its trends. Workers on one history all find the same."""

from foretype.overlay import CatalogChanges
from foretype.store import Store
from foretype.store.documents import BLOCKLIST, CHANGES, DECODERS
from foretype.store.state import Document
from foretype_builder.live.detector import TrendDetector
from foretype_builder.live.history import History
from foretype_builder.live.options import Options
from foretype_builder.live.overlays import LiveVersion
from foretype_builder.live.trends import publish_trends, read_trends
from foretype_builder.live.window import Window
from foretype_builder.settings import Settings

CATCH_UP_ROWS = 500_000
"""How far back a worker reads when it starts, or has fallen behind."""
BASELINE_WINDOWS = 6
"""With fewer, the live version's weights stand in for a baseline."""


class TrendTracker:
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
        self._detector: TrendDetector | None = None
        self._documents: list[Document | None] = []

    def step(self, now: float) -> int:
        """Reads the new searches and publishes the trends. Returns how many there are."""
        document, window = read_trends(self._store), self._window
        window.since = document.since
        detector = self._current_detector()
        searches, self._commit = self._history.read_since(self._commit, CATCH_UP_ROWS)
        if "no-results" not in detector.settings.without:
            searches = searches.filter(searches["results"].fill_null(1).cast("bool"))
        if len(searches):
            window.add(searches, now)
        if document.paused:
            return 0
        trends = detector.trends(
            window.busiest(detector.min_clients, now),
            now,
            knows_baseline=window.baseline.windows >= BASELINE_WINDOWS,
        )
        if trends or self._history_id in document.shares:
            publish_trends(self._store, self._history_id, self._commit, trends, document.since, now)
        return len(trends)

    def _current_detector(self) -> TrendDetector:
        index, store = self._live.index(), self._store
        documents = [*map(store.state().documents.get, (BLOCKLIST, CHANGES))]
        if not self._detector or self._detector.index is not index or documents != self._documents:
            data = store.document(CHANGES)
            changes = DECODERS[CHANGES](data) if data else CatalogChanges()
            self._detector = TrendDetector(
                index, store.blocklist(), changes, self._settings, self._options
            )
            self._documents = documents
        return self._detector
