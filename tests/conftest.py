import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

SLOW_FIXTURES = {"browser", "minio"}
SLOW_MODULES = {
    "builder": """answers cases catalog cleanup command completions duplicates floor live_inputs
        mining products reading remote_inputs scoring spark""",
    "compat": "browser serving",
    "evaluation": "command",
    "library": "against_brute_force",
    "live": "changes command kafka offers outcomes retiring safeguards screening trends",
    "node": """balancer connection demo forwarding handshake other_uvicorns overlays running
        scheduled swaps""",
    "store": "follower identity index_follow machines s3_servers under_load",
    "widget": "firefox react",
}
"""By folder, those whose tests take a second or more each: faults, clusters and whole builds."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that `make test` leaves to `make test-slow`."""
    for item in items:
        listed = SLOW_MODULES.get(item.path.parent.name, "").split()
        is_on_s3 = hasattr(item, "callspec") and item.callspec.params.get("location") == "s3"
        is_listed = item.path.stem.removeprefix("test_") in listed
        if is_listed or is_on_s3 or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _stay_on_this_machine(tmp_path_factory):
    os.environ["FORETYPE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def pytest_sessionstart(session):
    """`make test` compiles what was edited. A bare `pytest` would test the old machine code."""
    root = Path(__file__).parents[1]
    for compiled in *root.glob("foretype/**/*.so"), *root.glob("node/**/*.so"):
        source = compiled.with_name(compiled.name.partition(".")[0] + ".py")
        if source.exists() and source.stat().st_mtime > compiled.stat().st_mtime:
            pytest.exit(f"{source} was edited after it was compiled: run `make test` or `uv sync`")
