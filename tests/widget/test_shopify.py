"""From Shopify's export, built with no option, to the product's page."""

from foretype_builder.build import build
from foretype_builder.settings import Settings
from tests.builder.test_cases import CASES
from tests.support.processes import Node


def test_a_product_shows_its_price_and_opens_its_page(shop, site, tmp_path):
    export = tmp_path / "products_export.csv"
    rows = (CASES / "files/shopify-new-headers.csv").read_text()
    export.write_text(rows.replace("https://shop.example/b.jpg", "/lamp.svg"))
    build(Settings(catalog=[export]), tmp_path / "store")
    with Node(tmp_path / "store", "--allow-origin", site.url) as node:
        visitor = shop("products=4", script=f"http://127.0.0.1:{node.port}/foretype.js")
        visitor.type("norvik oak")
        assert visitor.rows[-1] == "Oak Bowl 24 Norvik"
        visitor.options.last.click()
        visitor.page.wait_for_url(f"{site.url}/products/oak-bowl")
