from dataclasses import asdict

import pytest

from foretype.errors import SnapshotError
from foretype.snapshot.manifest import FORMAT_VERSION, Manifest, seal
from tests.support.snapshots import snapshot_of


@pytest.fixture(scope="module")
def manifest():
    return snapshot_of([("red socks", 1)]).manifest


def test_fields_of_a_later_release_are_ignored(manifest):
    fields = asdict(manifest) | {"colour": "red"}
    fields["shards"][0]["colour"] = "blue"
    assert Manifest.from_bytes(seal(fields)) == manifest


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"format": FORMAT_VERSION + 1}, "upgrade Foretype"),
        ({"folding": 0}, "has folding 0"),
        ({"folding": 2}, "has folding 2"),
        ({"shards": [{}]}, "lacks a field"),
    ],
)
def test_what_cannot_be_read_is_named(manifest, changed, message):
    with pytest.raises(SnapshotError, match=message):
        Manifest.from_bytes(seal(asdict(manifest) | changed))
