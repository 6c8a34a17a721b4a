import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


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
