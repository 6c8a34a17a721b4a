import os

import pytest
from hypothesis import settings

from foretype.engine.calls import compile_loops

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _stay_on_this_machine(tmp_path_factory):
    os.environ["FORETYPE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session", autouse=True)
def _compiled():
    """Before any test waits for a node, which would otherwise be the one to compile."""
    compile_loops()
