"""Other tools' exports, written as those tools write them."""

import gzip
import io
import json
import zipfile
from dataclasses import replace
from datetime import date, timedelta

import openpyxl
import pyarrow as pa
import pytest

from foretype.errors import ForetypeError
from foretype.store import open_store
from foretype_builder.catalog.products import read_products
from foretype_builder.exclusions import Exclusions
from foretype_builder.reading.columns import Chooser
from foretype_builder.reading.loader import Input
from foretype_builder.reading.sources import find_sources
from foretype_builder.settings import Settings
from foretype_builder.summary import Account
from foretype_builder.workspace import open_workspace

SOON, LATELY = (date.today() + timedelta(days) for days in (40, -40))


@pytest.fixture
def products(write, tmp_path):
    """Reads a catalogue into the product table, and gives these columns by title."""

    def products(content, wanted, name=None, deleted=(), **options):
        settings = Settings(catalog=[write(content, name)], **options)
        store = open_store(tmp_path / "none")
        with open_workspace(settings, cores=1) as work:
            [source] = find_sources(settings)
            catalog = Input(source, Chooser(settings), work.scratch, Account())
            exclusions = Exclusions.of(store, store.blocklist())
            gone = pa.Table.from_pylist([{"id": id} for id in deleted], exclusions.products.schema)
            read_products(work, [catalog], replace(exclusions, products=gone))
            rows = work.db.sql(f"SELECT shown, {wanted} FROM products").fetchall()
        return {title: cells[0] if len(cells) == 1 else tuple(cells) for title, *cells in rows}

    return products


SHOPIFY = """\
bell,Brass Bell,Crane,"Bells, Horns",,TRUE,active,'0042,12.50,shopify,0,deny,'4006381333931
bell,,,,,,,B-L,9.99,shopify,3,deny,gtin:036000291452; 96385074
bell,,,,,,,,,,,,
lock,Chain Lock,Crane,,Sport > Locks,TRUE,active,L-1,30.00,shopify,0,deny,
lock,,,,,,,,,,,,
pump,Floor Pump,Crane,,,TRUE,active,,20.00,shopify,-2,continue,
card,Gift Card,Crane,,,TRUE,active,,10.00,,0,deny,
lamp,Secret Lamp,Hush,,,FALSE,active,S-1,1.00,,,,
lamp,Secret Lamp XL,,,,,,S-2,2.00,,,,
rack,Unlisted Rack,Hush,,,TRUE,unlisted,,1.00,,,,
"""


@pytest.mark.parametrize(
    "header",
    [
        "Handle,Title,Vendor,Type,Product Category,Published,Status,Variant SKU,Variant Price,"
        "Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Barcode",
        "URL handle,Title,Vendor,Type,Product category,Published on online store,Status,SKU,Price,"
        "Inventory tracker,Inventory quantity,Continue selling when out of stock,Barcodes",
    ],
    ids=["old", "new"],
)
def test_shopify(products, header):
    found = products(f"{header}\n{SHOPIFY}", "id, url, price, in_stock, categories, codes")
    codes = ["0042", "036000291452", "4006381333931", "96385074", "B-L"]
    assert found == {
        "Brass Bell": ("bell", "/products/bell", 9.99, True, ["Bells, Horns"], codes),
        "Chain Lock": ("lock", "/products/lock", 30, False, ["Sport", "Locks"], ["L-1"]),
        "Floor Pump": ("pump", "/products/pump", 20, True, [], []),
        "Gift Card": ("card", "/products/card", 10, True, [], []),
    }


WOO = rf"""
2,variation,CAP-S,Linen Cap - S,1,visible,0,,,"19,50",,id:1,,Red
1,variable,,Linen Cap,1,visible,1,,,,"Hats, Sale > Pots\, Pans",,"Norvik, Acme",
3,variation,CAP-M,Linen Cap - M,1,visible,backorder,"15,00",,"21,00",,id:1,,Blue
4,variation,CAP-L,Linen Cap - L,0,visible,1,,,"1,00",,id:1,,Gold
5,variable,2,Wool Sock,1,search,1,,,,,,,
6,variation,SOCK-S,Wool Sock - S,1,visible,0,"2,00",{LATELY} 23:59:59,"8,00",,2,,
7,variable,SCF,Merino Scarf,0,visible,1,,,,,,,
8,variation,SCF-R,Merino Scarf - Red,1,visible,1,,,5,,SCF,,
9,variation,X-1,Lost Glove - S,1,visible,1,,,5,,GLOVE,,
10,variation,X-2,Lost Mitten - S,1,visible,1,,,5,,,,
11,simple,T-1,Trade Pack,1,hidden,1,,,5,,,,
12,simple,D-1,Draft Mug,'-1,visible,1,,,5,,,,
13,simple,,'+Plus Mug,1,visible,1,4,{SOON} 23:59:59,5,,,,
"""


@pytest.mark.parametrize(
    "header",
    [
        "ID,Type,SKU,Name,Published,Visibility in catalogue,In stock?,Sale price,"
        "Date sale price ends,Regular price,Categories,Parent,Brands",
        "ID,Typ,Artikelnummer,Name,Veröffentlicht,Sichtbarkeit im Katalog,Vorrätig?,Angebotspreis,"
        '"Datum, an dem Angebotspreis endet",Regulärer Preis,Kategorien,'
        "Übergeordnetes Produkt,Marken",
        "ID,Type,UGS,Nom,Publié,Visibilité dans le catalogue,En stock ?,Tarif promo,"
        "Date de fin de promo,Tarif régulier,Catégories,Parent,Marques",
    ],
    ids=["British", "German", "French"],
)
def test_woocommerce(products, header):
    columns = "price, in_stock, brand, categories, codes, tags"
    found = products(f"{header},Colour{WOO}", columns, tags=["colour"])
    categories, colours = ["Hats", "Sale", "Pots, Pans"], ["colour:Blue", "colour:Red"]
    assert found == {
        "Linen Cap": (15, True, "Norvik", categories, ["CAP-M", "CAP-S"], colours),
        "Wool Sock": (8, False, None, [], ["2", "SOCK-S"], []),
        "+Plus Mug": (4, True, None, [], [], []),
    }


MAGENTO = rf"""sku,store_view_code,product_type,categories,product_websites,name,product_online,visibility,price,special_price,special_price_to_date,base_image,additional_attributes,is_in_stock,configurable_variations
T-S,,simple,,base,Tee-S,1,Not Visible Individually,20.000000,12.000000,{SOON:%m/%d/%y},,,0,
T-M,,simple,,base,Tee-M,1,Not Visible Individually,18.000000,,,,,1,
T-M,de,simple,,,Hemd-M,,,,,,,,,
T-L,,simple,,base,Tee-L,2,Not Visible Individually,1.000000,,,,,1,
T,,configurable,"Main/Men/T\/Shirts,Main/Hats, Caps",base,Tee,1,"Catalog, Search",0,,,/t/e/t.jpg,"size=M,manufacturer=Lee, Inc.,x=1",1,"sku=T-S,size=S|sku=T-M,size=M|sku=T-L,size=L"
T,de,configurable,,,Hemd,,,,,,,,,
T,fr,configurable,,,Maillot,2,,,,,,,,
R,,simple,,base,Rake,2,"Catalog, Search",5,,,,,1,
R,de,simple,,,Rechen,,,,,,,,,
H,,simple,,base,Hose,1,"Catalog, Search",5,,,,,1,
H,default,simple,,,,2,,,,,,,,
W,,simple,,,Nowhere,1,"Catalog, Search",5,,,,,1,
N,,simple,,base,Numbered,1,1,5,,,,,1,
"""  # noqa: E501


def test_magento(products):
    found = products(MAGENTO, "id, price, in_stock, brand, categories, image, codes")
    categories, image = ["Men", "T/Shirts", "Hats, Caps"], "/media/catalog/product/t/e/t.jpg"
    tee = ("T", 12, True, "Lee, Inc.", categories, image, ["T", "T-M", "T-S"])
    assert found == {"Tee": tee, "Hemd": tee}


ITEMS = [
    "<g:id>C-S</g:id><title>Linen Cap - S</title>LINK<g:price>21.00 EUR</g:price>"
    "<g:shipping><g:price>1.00 EUR</g:price></g:shipping><g:item_group_id>C</g:item_group_id>"
    "<g:availability>out_of_stock</g:availability><g:gtin>96385074</g:gtin>",
    "<g:id>C-M</g:id><title>Linen Cap - M</title>LINK<g:price>25.00 EUR</g:price>"
    "<g:sale_price>19.00 EUR</g:sale_price><g:item_group_id>C</g:item_group_id>"
    "<g:availability>in stock</g:availability><g:product_type>Men &gt; Hats</g:product_type>",
    "<g:id>K</g:id><g:title><![CDATA[Tea & Kettle]]></g:title>LINK<g:price>1.299,00 EUR</g:price>"
    "<g:sale_price>9 EUR</g:sale_price><g:google_product_category>751</g:google_product_category>"
    f"<g:sale_price_effective_date>{SOON}T13:00-0800/{SOON}T15:30-0800</g:sale_price_effective_date>",
]
GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"'
RSS = f'\n<?xml version="1.0"?><rss {GOOGLE}><channel><title>Shop</title>%s</channel></rss>' % (
    "".join(f"<item>{item}</item>" for item in ITEMS).replace("LINK", "<link>/a</link>")
)
ATOM = f'<feed xmlns="http://www.w3.org/2005/Atom" {GOOGLE}>%s</feed>' % "".join(
    f"<entry><id>urn:1</id>{item}</entry>" for item in ITEMS
).replace("LINK", '<link rel="self" href="/feed"/><link href="/a"/>')
FEEDS = {"a.xml": RSS, "a.atom": ATOM, "piped": RSS, "a.xml.gz": gzip.compress(RSS.encode())}


@pytest.mark.parametrize("name", FEEDS)
def test_merchant_feed(products, name):
    assert products(FEEDS[name], "id, url, price, currency, in_stock, categories, codes", name) == {
        "Linen Cap": ("C", "/a", 19, "EUR", True, ["Men", "Hats"], ["96385074", "C-M", "C-S"]),
        "Tea & Kettle": ("K", "/a", 1299, "EUR", None, [], ["K"]),
    }


@pytest.mark.parametrize(
    ("titles", "shown"),
    [
        (["Red Linen Cap", "Blue Linen Cap"], "Linen Cap"),
        (["Linen Cap, red, S", "Linen Cap, red, M", "Linen Cap, blue"], "Linen Cap"),
        (["Acme Red Cap XL", "Acme Blue Cap S"], "Acme Red Cap XL"),
    ],
)
def test_a_group_is_named_by_what_its_titles_share(products, titles, shown):
    rows = [(f"v{n}", title, "G") for n, title in enumerate(titles)]
    assert products([("id", "title", "item_group_id"), *rows], "id") == {shown: "G"}


def test_a_hidden_parent_is_found_in_a_dataframes_export(products):
    catalog = "id,name,parent_id,status\n1,Pan,,draft\n2,Pan XL,1.0,\n3,Pot,,Active.\n"
    assert products(catalog, "id") == {"Pot": "3"}


def test_a_variation_that_was_deleted_since_adds_nothing(products):
    catalog = "id,name,item_group_id,parent,price\n1,Cap S,C,,5\n2,Cap M,C,,7\n"
    catalog += "3,Pot,,,\n4,Pot S,,3,1\n5,Pot M,,3,2\n"
    assert products(catalog, "price", deleted=["1", "4"]) == {"Cap M": 7, "Pot": 2}


def test_a_parent_that_is_no_product_loses_nothing(products):
    catalog = "id,name,parent,price\n1,Pan,Kitchen,9\n2,Pot,0,8\n3,Pot XL,2,7\n4,Lid,4,6\n"
    assert products(catalog, "price") == {"Pan": 9, "Pot": 7, "Lid": 6}


@pytest.mark.parametrize(
    ("cell", "price", "currency"),
    [
        ("1.299,00 €", 1299, "EUR"),
        ("1.299 €", 1299, "EUR"),
        ("15.00 USD", 15, "USD"),
        ("$1,299.50", 1299.5, None),
        ("$15 CAD", 15, "CAD"),
        ("CHF 1'299.–", 1299, "CHF"),
        ("1\u202f299,9 zł", 1299.9, "PLN"),
        ("108.000₫", 108_000, "VND"),
        ("Rs. 1,29,999", 129_999, None),
        ("from £.99", 0.99, "GBP"),
        ("0", 0, None),
        ("1.5E+02", 150, None),
        *((cell, None, None) for cell in ("call us", "2 for $5", "20%", "-1", "n/a", "5 per kg")),
        ("12 pcs", None, None),
    ],
)
def test_prices_as_shops_write_them(products, cell, price, currency):
    assert products([("name", "price"), ("Pan", cell)], "price, currency") == {
        "Pan": (price, currency)
    }


def test_a_price_with_two_readings_is_settled_or_asked_about(products):
    with pytest.raises(ForetypeError, match=r"price '1.299' has two readings.*--decimal"):
        products("name;price\nPan;1.299\n", "price")
    catalog = "name;price;sale price;currency\nPan;1.299;;eur\nPot;20;9,5;€\nLid;5;0;\n"
    found = products(catalog, "price, currency")
    assert found == {"Pan": (1299, "EUR"), "Pot": (9.5, "EUR"), "Lid": (5, None)}


def test_stock(products):
    cells = {"In Stock": True, "https://schema.org/OutOfStock": False, "12": True, "0": False}
    cells |= {"-3": False, "preorder": True, "FALSE": False, "": None, "ask": None}
    rows = [(f"Pan {n}", cell) for n, cell in enumerate(cells)]
    found = products([("name", "availability"), *rows], "in_stock")
    assert found == {name: cells[cell] for name, cell in rows}


@pytest.mark.parametrize(
    ("cell", "first"),
    [
        ("https://x.example/w_1,h_2/a.jpg", "https://x.example/w_1,h_2/a.jpg"),
        ("https://x.example/a,https://x.example/b", "https://x.example/a"),
        ("a.jpg,b.jpg", "a.jpg"),
        ("['/a.png', '/b.png']", "/a.png"),
        ("[]", None),
    ],
)
def test_the_first_of_several_images(products, cell, first):
    assert products([("name", "images"), ("Pan", cell)], "image") == {"Pan": first}


def test_a_long_title_is_shortened(products):
    found = products([("id", "name"), (1, "Oak bowl " * 40), (2, "碗" * 300)], "id")
    assert found == {("Oak bowl " * 28) + "Oak…": "1", "碗" * 255 + "…": "2"}


@pytest.mark.parametrize(
    ("column", "shown", "hidden", "role"),
    [
        ("showInSearch", "1", "0", "status"),
        ("Artikelstatus", "active", "Z9", "status"),
        ("state", "live", "draft", "status"),
        ("phase", "published", "archived", "status"),
        ("published_at", "2026-03-04", "", "status"),
        ("is_private", "false", "true", "blocked"),
        ("discontinued_at", "", "2026-03-04", "blocked"),
    ],
)
def test_an_unused_column_that_may_hide_is_asked_about(products, column, shown, hidden, role):
    catalog = [("name", column), ("Lamp", shown), ("Secret", hidden)]
    with pytest.raises(ForetypeError, match=f"--column {role}={column} if.*--column {role}= if"):
        products(catalog, "id")
    assert products(catalog, "id", columns=[f"{role}={column}"]).keys() == {"Lamp"}
    assert products(catalog, "id", columns=[f"{role}="]).keys() == {"Lamp", "Secret"}


def test_the_answer_keeps_the_statuses_in_use(products):
    with pytest.raises(ForetypeError, match="--column status=status --column status=online if"):
        products("name,status,online\nLamp,active,no\n", "id")


def test_columns_that_hide_nothing_raise_no_question(products):
    header = "name,state,tax status,bluetooth_enabled,private label,online,published_date,closure"
    assert products(f"{header}\nLamp,TX,none,no,yes,true,,hidden\n", "id").keys() == {"Lamp"}


def test_a_field_that_hides_counts_however_late_it_first_comes(products):
    lines = '{"name": "Lamp"}\n' * 10_001 + '{"name": "Secret", "hidden": true}\n'
    assert products(lines, "id", "a.jsonl").keys() == {"Lamp"}


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


FIGURES = "Klicks,Impressionen,CTR,Position"
CONSOLE = {
    "Diagramm.csv": f"Datum,{FIGURES}\n2027-01-01,9,900,1%,2\n",
    "Filter.csv": "Filter,Wert\nSuchanfrage,+lamp\n" + "Suchtyp,Web\n" * 5,
    "Seiten.csv": f"Die häufigsten Seiten,{FIGURES}\n/a,9,900,1%,2\n",
    "Suchanfragen.csv": f"Häufigste Suchanfragen,{FIGURES}\nlamp,1,1.200,1%,2\nsofa,0,40,0%,2\n",
}
GA4 = "# ----------\n# Shop\n# ----------\n\n"
MATOMO = "Label,Searches,Users,Search Results pages\nlamp,1200,0,1.1\nsofa,40,0,1\nOthers,90,0,1"
LOGS = {
    "console.zip": ("Search Console queries", zipped(CONSOLE | {"__MACOSX/._a": "\0"})),
    "japanese.csv": (
        "Search Console queries",
        "上位のクエリ,クリック数,表示回数,CTR,掲載順位\nlamp,1,1200,1%,2\nsofa,0,40,0%,2\n",
    ),
    "comparison.csv": (
        "Search Console queries",
        "Top queries,1/1/27 - 1/7/27 Clicks,Previous Clicks,1/1/27 - 1/7/27 Impressions,"
        "Previous Impressions\nlamp,1,2,1200,7\nsofa,0,0,40,9000\n",
    ),
    "exploration.csv": (
        "Google Analytics 4",
        GA4 + "Search term,Event count\n,1300,Grand total\nlamp,1200\nsofa,40\n",
    ),
    "summed.csv": (
        "Google Analytics 4",
        GA4 + "Search term,Event count\n,1300,Grand total\nlamp,1200\nsofa,40\nTotal,2540\n",
    ),
    "summed-report.csv": (
        "Google Analytics 4",
        GA4 + "Search term,Event count\nGrand total,1300\nlamp,1200\nsofa,40\nTotal,1240\n",
    ),
    "resaved.csv": (
        "Google Analytics 4",
        GA4 + "Suchbegriff;Ereignisanzahl;\n;1300;Gesamtsumme\nlamp;1200;\nsofa;40;\n",
    ),
    "report.csv": (
        "Google Analytics 4",
        GA4 + "Nth day,Event count\n0000,7\n\n# Start date: 20270101\nSearch term,Event count\n"
        "Grand total,1300\nlamp,1200\nsofa,40\n\n# Start date: 20260101\nCountry,Users\nPeru,9\n",
    ),
    "matomo.csv": ("Matomo site search", MATOMO.encode("utf-16")),
    "matomo.json": (
        "Matomo site search",
        json.dumps([{"label": "lamp", "nb_visits": "1200"}, {"label": "sofa", "nb_visits": 40}]),
    ),
    "magento.csv": (
        "Magento search terms",
        "Search Query,Store,Results,Uses,Suggested Terms\n"
        "lamp,Main,3,1200,yes\nsofa,Main,1,40,yes\nunicorn,Main,0,50,yes\nrug,Main,5,50,no\n",
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_reports_of_searches(built, write, name):
    format, content = LOGS[name]
    result = built(queries=write(content, name))
    clicks = "Search Console" in format
    assert result.weights == pytest.approx({"lamp": 1200 + clicks, "sofa": 40})
    assert f"format: {format}" in str(result.summary)


def test_search_console_as_a_folder_or_a_workbook(built, write, tmp_path):
    workbook = openpyxl.Workbook()
    for name, text in CONSOLE.items():
        write(text, f"console/{name}")
        sheet = workbook.create_sheet(name)
        for line in text.splitlines():
            sheet.append(line.split(","))
    workbook.save(tmp_path / "a.xlsx")
    for name in "console", "a.xlsx":
        assert built(queries=tmp_path / name).weights == {"lamp": 1201, "sofa": 40}


def test_elsewhere_a_table_with_no_queries_is_an_error(built, write):
    logs = zipped({"a.csv": "query,count\nlamp,9\n", "b.csv": "wanted,count\nsofa,9\n"})
    with pytest.raises(ForetypeError, match=r"logs.zip/b.csv: found no query column"):
        built(queries=write(logs, "logs.zip"))


def test_ubi_events_give_clicks_and_orders(write, tmp_path):
    actions = ["impression", "click", "purchase"]
    events = [{"_source": {"user_query": "lamp", "action_name": action}} for action in actions]
    settings = Settings(queries=[write("\n".join(map(json.dumps, events)), "a.jsonl")])
    [rows] = Input(find_sources(settings)[0], Chooser(settings), tmp_path, Account()).read(str)
    assert rows.select(["count", "clicks", "orders"]).to_pydict() == {
        "count": [0, 0, 0],  # with no client, they may all be one person's
        "clicks": [0, 1, 0],
        "orders": [0, 0, 1],
    }


def hits(target, clients=5, status=200, agent="Mozilla/5.0", line="203.0.114.{n} {rest}"):
    rest = f'- - [04/Jan/2027:10:00:00 +0000] "GET {target} HTTP/1.1" {status} 9 "/?s=x" "{agent}"'
    return "".join(line.format(n=n, rest=rest) + "\n" for n in range(clients))


def test_access_log(built, write):
    log = "".join(
        [
            hits("/search?page=1&q=caf%C3%A9+table", 9),
            hits("/?s=c%2B%2B+book&post_type=product", 8, line="shop:443 2001:db8::{n} {rest}"),
            hits("/de/catalogsearch/result/?q=lamp", 7, line='10.0.0.1 {rest} "x, 8.0.0.{n}"'),
            hits("/search?q=one+person", 1) * 9,
            hits("/search?q=forged", line='203.0.114.1 {rest} "8.0.0.{n}"'),
            hits("/search?q=crawled", agent="Googlebot/2.1"),
            hits("/search?q=refused", status=403),
            hits("/search/suggest.json?q=half+typ"),
            hits("/wp-admin/edit.php?s=a+customer"),
            hits("/_next/image?url=a.jpg&q=75"),
            hits("/finden?was=sofa"),
            hits("/"),
        ]
    )
    path = write(gzip.compress(log.encode()), "access.log.2.gz")
    result = built(queries=path)
    assert result.weights == {"café table": 9, "c++ book": 8, "lamp": 7}
    assert "format: access log" in str(result.summary)
    assert built(queries=path, columns=["query=was"]).texts == ["sofa"]
    with pytest.raises(ForetypeError, match=r"no search \(--column query=NAME"):
        built(queries=write(hits("/finden?was=sofa"), "access.log"))


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("catalog", "<!DOCTYPE html>\n<html>\n<p>Sign in</p>", "is an HTML page"),
        ("catalog", "<products>\n<product>Lamp</product>\n</products>", "no Google Merchant feed"),
        ("catalog", "<rss><channel><item><title>News</title></item></channel></rss>", "no Google"),
        ("catalog", '<!DOCTYPE rss [<!ENTITY a "b">]><rss>&a;</rss>', "has a DOCTYPE"),
        ("catalog", RSS[:-30], "cannot be read as XML"),
        ("phrases", RSS, "is XML.*--catalog"),
        ("catalog", hits("/"), "is an access log.*--queries"),
        ("queries", "Jan  4 10:00:00 web sshd[1]: session opened\n" * 9, "a program's log"),
        ("phrases", "2027-01-04 10:00:00,120 ERROR failed\n  at a.b\n" * 9, "a program's log"),
        ("queries", zipped({"a.csv": "lamp"}), "is a zip archive"),
        ("queries", gzip.compress(b"lamp"), "packed with gzip"),
        ("phrases", "%PDF-1.7\nlamp\n", "a PDF document"),
        ("catalog", "-- MySQL dump 10.13\nINSERT INTO a VALUES (1);\n", "an SQL dump"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_is_no_table_is_refused_by_name(built, write, kind, content, message):
    with pytest.raises(ForetypeError, match=message):
        built(**{kind: write(content, "input.txt")})
