"""A shop with a console: its data, the process, and an editor at a browser."""

import time
from collections import Counter
from urllib.parse import urlencode

from foretype_builder.build import build
from foretype_builder.live.events import SearchReader, read_all
from foretype_builder.live.history import History
from foretype_builder.settings import Settings
from tests.live.site import TOKEN, searches
from tests.support.processes import FORETYPE, Server, free_port, wait_until

PASSWORD = "a password for tests"
MARKUP = "lamp <img src=x onerror=alert(1)>"
RULES_TEXT = "# Agreed with marketing\npin:\n  gi: gift cards  # until further notice\n"
PHRASES = f"""text,weight,brand
lamp shade,90,Acme
lamp oil,60,Brite
lamp base,40,Acme
desk lamp,80,Brite
lava lamp,30,Brite
gift cards,20,
television stand,20,
{MARKUP},2,
=lamp(),1,
"""
LOG = "query,count,market\nlantern,50,fr\nlaterne,30,de\n"


def build_shop(folder, phrases=PHRASES, **options):
    (folder / "phrases.csv").write_text(phrases)
    (folder / "log.csv").write_text(LOG)
    settings = Settings(
        phrases=[folder / "phrases.csv"],
        queries=[folder / "log.csv"],
        tags=["brand"],
        market="market",
    )
    return build(settings, folder / "store", **options).manifest.version


def send(history, *batches):
    history = History(history, TOKEN)
    for events in batches:
        history.receive(read_all(SearchReader(history.key, 30).read, events, Counter()))
    history.commit()


def shop_searches():
    """100 searches, 50 of which say whether they came from a suggestion."""
    week_ago = int(time.time()) - 7 * 86400

    def picked(position, match):
        return {"foretype_typed": "la", "foretype_position": position, "foretype_match": match}

    return [
        searches("lamp shade", 30, timestamp=week_ago),
        searches("lamp shade", 15, **picked(1, "start")),
        searches("lamp shade", 5, action_name="purchase"),
        searches("desk lamp", 5, **picked(3, "word")),
        searches("Hammock", 30, foretype_typed="Hammock", results=0),
        searches("only four people", 4, results=0) * 5,
    ]


class Console(Server):
    """`foretype console`."""

    def __init__(self, store, *options, env=None):
        port = free_port()
        command = FORETYPE, "console", "--store", store, "--port", port, *options
        env = {"FORETYPE_CONSOLE_PASSWORD": PASSWORD} | (env or {})
        super().__init__(*command, port=port, env=env, probe="/login")
        self.url = f"http://127.0.0.1:{port}"

    def post(self, path, headers=None, **fields):
        own = {"content-type": "application/x-www-form-urlencoded", "origin": self.url}
        headers = {name: value for name, value in (own | (headers or {})).items() if value}
        return self.get(path, headers, "POST", urlencode(fields))

    def sign_in(self, name="Ann"):
        """Returns the header that carries the session."""
        reply = self.post("/login", name=name, password=PASSWORD)
        return {"cookie": reply.headers["set-cookie"].partition(";")[0]}


class Editor:
    """It finds things as a person does, by their labels."""

    def __init__(self, page, console, name):
        self.page, self.console, self.faults = page, console, []
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Policy" in line.text and self.faults.append(line.text))
        self.open("/").fill("Your name", name).fill("Password", PASSWORD).press("Sign in")

    def open(self, path):
        self.page.goto(self.console.url + path)
        return self

    def fill(self, label, text):
        self.page.get_by_label(label).locator("visible=true").first.fill(text)
        return self

    def press(self, name):
        roles = (self.page.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
        with self.page.expect_event("load"):  # a preview's change of address is a navigation too
            next(roles).or_(next(roles)).first.click()
        return self

    def upload(self, name, data):
        file = {"name": name, "mimeType": "text/csv", "buffer": data}
        self.page.get_by_label("File to import").set_input_files(file)
        return self.press("Import")

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=name).first.click()
        return started.value.path().read_bytes()

    def sees(self, text, within="main"):
        wait_until(lambda: text in self.text(within))
        return self

    def text(self, selector="main"):
        return " ".join(self.page.locator(selector).first.inner_text().split())

    def rows(self):
        return self.page.locator("#live tbody th bdi").all_inner_texts()
