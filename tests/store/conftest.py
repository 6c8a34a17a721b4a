import pytest
from botocore.config import Config
from click.testing import CliRunner

from foretype_cli.main import main
from tests.store.shop import follow
from tests.support.s3 import Minio, Relay


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def relay(minio):
    with Relay(minio.port) as server:
        yield server


@pytest.fixture(autouse=True)
def cache_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("FORETYPE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    return str(tmp_path / "store")


@pytest.fixture
def s3(minio, monkeypatch):
    for name, value in minio.environment.items():
        monkeypatch.setenv(name, value)
    return f"s3://{minio.new_bucket()}/shop/suggestions"


@pytest.fixture
def relayed(s3, relay, monkeypatch):
    """Makes followers whose requests pass the relay, while the test's own do not.

    Their requests outlast any wait of a test, so what a stalled one holds up never happens.
    """
    monkeypatch.setattr("foretype.store.s3.IMPATIENT", Config(read_timeout=120))
    monkeypatch.setattr("foretype.following.poller.MOST_REQUESTS_UNDER_WAY", 1000)

    def follow_through_relay(*arguments, **settings):
        with monkeypatch.context() as patch:
            for name, value in relay.environment.items():
                patch.setenv(name, value)
            node = follow(s3, *arguments, **settings)
            node.until(lambda: node.index)
        return node

    return follow_through_relay


@pytest.fixture(params=["folder", "s3"])
def location(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def run():
    """Runs a command in this process, checks its exit code, and returns what it printed."""

    def run(*words, store, exit_code=0, stdin=None):
        words = [*map(str, words), "--store", store]
        result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run
