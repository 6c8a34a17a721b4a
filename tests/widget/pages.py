"""Ordinary pages with a search box, a shop's answer, and checks that run in any browser."""

BOOTSTRAP = '<link rel="stylesheet" href="/bootstrap.css">'
INPUT = '<input name="q" class="form-control" aria-label="Search" placeholder="Search">'
BOX = "<foretype-box {attributes}>" + INPUT + "</foretype-box>"
FORM = f'<form action="/search">{BOX}</form>'
LONG = '<div style="height: 2000px"></div>'
BUTTON = '<button class="btn btn-primary">Go</button>'

PAGES = {
    "dialog": f'<dialog id="search">{FORM}</dialog><script>search.showModal()</script>',
    "modal": f"""{BOOTSTRAP}<div class="modal d-block"><div class="modal-dialog
        modal-dialog-scrollable" style="transform: scale(1)"><div class="modal-content">
        <div class="modal-body">{FORM}</div></div></div></div>""",
    "navbar": f"""{BOOTSTRAP}<nav class="navbar sticky-top bg-light"><div class="container-fluid">
        <a class="navbar-brand">Shop</a><div class="w-100 my-5">{FORM}</div></div></nav>{LONG}
        <script>scrollTo({{ top: 500, behavior: "instant" }})</script>""",
    "input group": f"""{BOOTSTRAP}<form action="/search" class="container">
        <div class="input-group">{BOX}{BUTTON}</div></form>""",
    "wide list": f'<div style="float: right; --foretype-width: 900px">{FORM}</div>',
    "zoomed": f'<div style="zoom: 1.2">{FORM}</div>',
    "footer": f'<div style="position: fixed; bottom: 0; overflow: hidden">{FORM}</div>',
}
LAYOUTS = {
    "input group": f'<div class="input-group">{BOX}{BUTTON}</div>',
    "between addons": f'<div class="input-group">{BUTTON}{BOX}{BUTTON}</div>',
    "floating label": f'<div class="form-floating">{BOX}<label>Search</label></div>',
    "whole group": f"""<foretype-box {{attributes}}><div class="input-group input-group-lg">
        <div class="form-floating">{INPUT}<label>Search</label></div>{BUTTON}</div>
        </foretype-box>""",
    "flex": f'<div class="d-flex gap-2">{BOX}{BUTTON}</div>',
}
"""Each must look the same with and without the element's tags."""

# Scrolls the list alone, as a visitor can, and then asks what a click on each row would hit.
REACHABLE_ROWS = """() => {
    const list = document.querySelector("[role=listbox]"), view = visualViewport;
    const input = document.querySelector("[name=q]").getBoundingClientRect();
    const { top, bottom } = list.getBoundingClientRect();
    const distance = Math.max(top - input.bottom, input.top - bottom);
    if (distance < 0 || distance > 24) return 0;
    return [...list.querySelectorAll("[role=option]")].filter((row) => {
        list.scrollTop += row.getBoundingClientRect().bottom - bottom + 2;
        const { left, right, top, height } = row.getBoundingClientRect(), y = top + height / 2;
        return left >= view.offsetLeft && right <= view.offsetLeft + view.width
            && top >= view.offsetTop && top + height <= view.offsetTop + view.height
            && [left + 8, right - 8].every((x) => row.contains(document.elementFromPoint(x, y)));
    }).length;
}"""
GEOMETRY = """() => [...document.querySelectorAll("input, label, button")].map((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const { borderRadius, padding } = getComputedStyle(element);
    return [...[x, y, width, height].map(Math.round), borderRadius, element.value && padding];
})"""


def row(text, match="start", kind="query", **more):
    return {"text": text, "kind": kind, "match": match, "highlights": [[0, 4]], **more}


def product(name, **more):
    return row(name, kind="product", id=name, url="/products/1", image="/lamp.svg", **more)


LAMPS = {
    "suggestions": [
        row("lamp shade", categories=["Lighting", "Home & Garden", "Crafts"]),
        row("lamp oil", "completion", categories=["Camping"]),
        row("lamps", "a match of the future", categories=None),
        row("lamp returns", "pinned", "phrase", url="/help/returns"),
    ],
    "products": [
        product("Lamp Aria", brand="Lumo", price=1299.5, currency="EUR", in_stock=True),
        product("Lamp Brio", price=2500, currency="JPY", in_stock=False, fields={"size": "L"}),
        product("Lamp Coda", price=0),
        product("Lamp Duet", brand=None, price=None, currency=None, in_stock=None, fields=None),
    ],
}
