"""A small shop, and calls to it in each protocol."""

import json

from foretype_builder.build import build
from foretype_builder.settings import Settings

BOTH = "--compat=algolia", "--compat=opensearch"
QUERIES = "/1/indexes/*/queries"
SEARCH = "/suggestions/_search"
MARKUP = "tattoo <img src=x onerror=alert(1)> & 'ink'"
PHRASES = {
    "tablet": 9000,
    "table lamp": 800,
    "tablet case": 700,
    "tape": 600,
    "Áo thun nam": 500,
    "🎁 gift wrap": 400,
    MARKUP: 300,
    "fake __ais-highlight__ tag": 200,
    "walnut bookcase": 100,
}
PRODUCTS = """id,name,brand,category,price,colour,popularity,url,image
1,Nova Tablet 10,Nova,Tablets,199.50,navy blue,9,/products/1,/1.png
2,Acme Tablet Mini,Acme,Tablets,99,red,8,/products/2,/2.png
3,Acme Tablet Stand,Acme,Accessories,19,red,7,/products/3,/3.png
4,One two three four Kettle six seven eight,Tabco,Kitchen,30,white,6,/products/4,/4.png
"""


def build_shop(folder, **settings):
    phrases, products, store = folder / "phrases.csv", folder / "products.csv", folder / "store"
    phrases.write_text("text,weight\n" + "".join(f"{t},{w}\n" for t, w in PHRASES.items()))
    products.write_text(PRODUCTS)
    tags = ["category", "brand", "colour"]
    settings = {"fields": ["colour"]} | settings
    build(Settings(phrases=[phrases], catalog=[products], tags=tags, **settings), store)
    return store


def post(server, path, body, **headers):
    return server.get(path, headers, "POST", json.dumps(body, ensure_ascii=False).encode())


def algolia_body(text, index="suggestions", **parameters):
    return {"requests": [{"indexName": index, "query": text, **parameters}]}


def opensearch_body(text, **completion):
    return {"suggest": {"found": {"prefix": text, "completion": {"field": "name", **completion}}}}


def hits(server, text, index="suggestions", **parameters):
    reply = post(server, QUERIES, algolia_body(text, index, **parameters))
    assert reply.status == 200, reply.body
    return reply.json["results"][0]["hits"]


def from_algolia(server, text, **parameters):
    return [hit["query"] for hit in hits(server, text, **parameters)]


def from_opensearch(server, text):
    reply = post(server, SEARCH, opensearch_body(text, size=10, fuzzy=True))
    return [option["text"] for option in reply.json["suggest"]["found"][0]["options"]]
