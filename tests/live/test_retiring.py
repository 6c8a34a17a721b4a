"""What builds make of the products that were sent live."""

import pytest

from foretype import Index
from foretype.store.documents import CHANGES, decode
from foretype_builder.build import build
from foretype_builder.publishing.rollback import resume, roll_back
from foretype_builder.settings import Settings
from tests.live.site import Live, Site, run
from tests.support.processes import Node, Visitors, wait_until

LAMP = {"id": "1", "name": "Lamp", "color": "red"}
RENAMED = LAMP | {"name": "Lampion"}
RECALL = {"id": "1", "deleted": True}
NO_ROW = ""


def write_export(folder, row):
    path = folder / "export.csv"
    path.write_text("id,name,status,color\n9,Sofa,active,red\n" + (row and f"1,{row}\n"))
    return path


class Shop(Site):
    def build(self, row):
        export = write_export(self.location.parent, row)
        build(Settings(catalog=[export], tags=["color"]), self.location, force=True)

    def overlaid(self):
        return decode(CHANGES, self.store.document(CHANGES)).removed_ids


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path, tags=["color"])


STORIES = {
    "archived after its launch": [
        (NO_ROW, ""),
        (LAMP, "Lamp"),
        ("Lamp,archived,", ""),
        ("Lamp,active,", "Lamp"),
    ],
    "absorbed, then dropped": [(LAMP, "Lamp"), ("Lamp,active,", "Lamp"), (NO_ROW, "")],
    "not exported yet": [(NO_ROW, ""), (LAMP, "Lamp"), (NO_ROW, "Lamp"), (NO_ROW, "Lamp")],
    "still a draft": [
        ("Lamp,draft,", ""),
        (LAMP, "Lamp"),
        ("Lamp,draft,", "Lamp"),
        ("Lamp,archived,", ""),
        (LAMP, "Lamp"),
        ("Lamp,archived,", "Lamp"),
    ],
    "a draft again": [
        ("Lamp,draft,", ""),
        (LAMP, "Lamp"),
        ("Lamp,active,", "Lamp"),
        ("Lamp,draft,", ""),
    ],
    "archived by its old name": [
        ("Lamp,active,", "Lamp"),
        (RENAMED, "Lampion"),
        ("Lamp,active,", "Lampion"),
        ("Lamp,archived,", ""),
    ],
    "renamed, then dropped": [("Lamp,active,", "Lamp"), (RENAMED, "Lampion"), (NO_ROW, "")],
    "renamed again by the export": [
        ("Lamp,active,", "Lamp"),
        (RENAMED, "Lampion"),
        ("Lampion,active,", "Lampion"),
        ("Lampoon,active,", "Lampoon"),
    ],
    "recalled": [
        (LAMP, "Lamp"),
        ("Lamp,active,", "Lamp"),
        (RECALL, ""),
        (NO_ROW, ""),
        ("Lamp,archived,", ""),
        ("Lamp,active,", ""),
        (LAMP, "Lamp"),
        ("Lamp,archived,", ""),
    ],
}


@pytest.mark.parametrize("story", STORIES)
def test_exports_and_changes_in_turn(shop, story):
    """Each step is an export's row or a change, with what is suggested after it."""
    for step, expected in STORIES[story]:
        (shop.change if isinstance(step, dict) else shop.build)(step)
        assert shop.suggest("lam") == expected.split(), step


@pytest.mark.parametrize("before", [NO_ROW, "Lantern,active,red"])
def test_an_absorbed_change_leaves_the_overlay_and_returns_with_a_rollback(shop, before):
    shop.build(before)
    shop.change(LAMP)
    shop.build("Lamp,active,blue")
    assert not shop.overlaid()
    assert shop.suggest("la", filters=["color:red"]) == []
    assert shop.suggest("la", filters=["-color:red"]) == ["Lamp"]
    roll_back(shop.store)
    assert shop.suggest("la") == ["Lamp"]
    resume(shop.store)
    shop.change(RECALL)
    assert shop.suggest("la") == []


def test_a_product_that_is_sent_again_has_one_set_of_tags(shop):
    shop.build("Lamp,active,blue")
    shop.change(RECALL, LAMP)
    assert [shop.suggest("la", filters=[f]) for f in ("color:red", "-color:red")] == [[], ["Lamp"]]


def test_a_build_with_no_catalogue_retires_nothing(shop, tmp_path):
    shop.build("Lamp,active,")
    shop.change(RENAMED)
    (tmp_path / "list.txt").write_text("sofa\n")
    build(Settings(phrases=[tmp_path / "list.txt"]), shop.location, force=True)
    assert shop.suggest("lam") == ["Lampion"]


def test_a_worker_makes_up_for_a_build_that_ended_before_retiring(shop):
    shop.change(LAMP)
    unretired = shop.store.document(CHANGES)
    shop.build("Lamp,archived,")
    shop.store.put(CHANGES, unretired)
    assert shop.suggest("lam") == ["Lamp"]
    with Live(shop.location):
        wait_until(lambda: not Index.open(shop.location).suggest("lam"))


def test_a_node_shows_a_launch_without_a_gap_until_an_export_archives_it(tmp_path):
    store = tmp_path / "store"

    def build_from(row):
        export = write_export(tmp_path, row)
        built = run("build", "--store", store, "--catalog", export, "--tag=color", "--force")
        built.check_returncode()

    build_from("Lamp,draft,red")
    with Live(store, "--tag=color") as live, Node(store) as node:
        assert live.post(LAMP, "/api/v1/products").status == 202
        wait_until(lambda: node.suggest("lam", filter="color:red"))
        with Visitors(node.port, ["lam"], connections=1, pause=0.001) as visitors:
            build_from("Lamp,active,blue")
            wait_until(lambda: not node.suggest("lam", filter="color:red"))
        assert {seen.suggestions for seen in visitors.seen[0]} == {("Lamp",)}
        assert node.metrics()['foretype_overlay_size{part="added_products"}'] == 0
        build_from("Lamp,archived,blue")
        wait_until(lambda: not node.suggest("lam"))
