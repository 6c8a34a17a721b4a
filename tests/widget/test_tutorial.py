"""The tutorial's own files and commands, from Shopify's export to a product's page."""

import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.support.processes import FORETYPE, Server, free_port, wait_until

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
EXPORT = """Handle,Title,Vendor,Type,Published,Variant SKU,Variant Price
brooks-b17,Brooks B17 Saddle,Brooks,Saddle,TRUE,B17-1,120.00
brooks-b17,,,,,B17-2,130.00
fizik-arione,Fizik Arione Saddle,Fizik,Saddle,TRUE,FA-1,90.00
sample,Sample Saddle,Brooks,Saddle,FALSE,S-1,1.00
brass-bell,Brass Bell,Crane,Bell,TRUE,BB-1,15.00
"""


def test_the_tutorial(visit, site, tmp_path, monkeypatch):
    node_port, page_port = free_port(), free_port()
    ports = {"8000": node_port, "3000": page_port}
    tutorial = re.sub("8000|3000", lambda port: str(ports[port[0]]), TUTORIAL)
    tutorial = tutorial.replace("https://shop.example", site.url)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(FORETYPE).parent), prepend=os.pathsep)
    Path("site").mkdir()
    Path("products_export.csv").write_text(EXPORT)
    for name, text in re.findall(r"Save this as `(.+?)`.*?```\w+\n(.*?)```", tutorial, re.DOTALL):
        Path(name).write_text(text)
    _install, build, suggest, start, correct = re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL)

    def run(commands):
        return subprocess.check_output(["sh", "-ec", commands], text=True)

    assert "format: Shopify products" in run(build)
    assert run(suggest).startswith("Saddle\n")
    assert run("foretype suggest --store store --products crane") == "Brass Bell\n"
    with ExitStack() as servers:
        node, _ = (
            servers.enter_context(
                Server("sh", "-c", line.removesuffix("&"), port=port, probe=probe)
            )
            for line, port, probe in zip(
                start.splitlines(), ports.values(), ["/readyz", "/"], strict=True
            )
        )
        visitor = visit(f"http://127.0.0.1:{page_port}")
        found = {product["text"] for product in visitor.type("sadle")["products"]}
        assert found == {"Brooks B17 Saddle", "Fizik Arione Saddle"}

        run(correct)
        wait_until(lambda: node.suggest("seat") and not node.suggest("fizik"))
        visitor.type("seat")
        assert visitor.rows[-1] == "Brooks B17 Saddle $120.00 Brooks"
        visitor.options.last.click()
        visitor.page.wait_for_url(f"{site.url}/products/brooks-b17")
