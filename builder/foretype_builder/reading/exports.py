"""What is known about other tools' exports: how to tell each by its header, and how to read it.

To add a format, add an `Export` to `EXPORTS`. What it does not say follows `roles.py`.
"""

import re
from collections.abc import Sequence

from foretype_builder.reading.adapters import Export
from foretype_builder.reading.cells import as_list, listed
from foretype_builder.reading.roles import CATALOG, QUERIES, Kind

# Shopify writes a row for each variant and each image. Only a product's first has its title.


def _shopify_stock(price: str, quantity: str, policy: str, tracker: str = "shopify") -> str:
    if not price:  # the row only adds an image
        return ""
    return "yes" if not tracker or policy.lower() in ("continue", "true") else quantity


SHOPIFY = Export(
    "Shopify products",
    CATALOG,
    signature=("handle", "name", "shopify"),
    columns={
        "shopify": "URL handle, Body (HTML), Option1 value, Image Src, Variant *, Published",
        "name": "Title",
        "handle": "URL handle, Handle",
        "url": "url, product url, link",
        "category": "category, categories, Type, Product category",
        "taxonomy": "Product category",
        "status": "Published on online store, Published, Status",
        "sku": "SKU, Variant SKU",
        "barcode": "Barcode, Barcodes, Variant Barcode*, Google Shopping*MPN",
        "price": "Price, Variant Price",
        "quantity": "Inventory quantity, Variant Inventory Qty",
        "policy": "Continue selling when out of stock, Variant Inventory Policy, Inventory policy",
        "tracker": "Inventory tracker, Variant Inventory Tracker",
        "image": "Product image URL, Image Src",
    },
    derived={
        "url": lambda handle, url: url or (handle and f"/products/{handle}"),
        "category": lambda category, taxonomy: as_list(listed(category or taxonomy)),
        "in_stock": _shopify_stock,
    },
)

# WooCommerce translates its header into the administrator's language, but not its cells.


def _woo_list(cell: str) -> list[str]:
    return [item.replace("\\,", ",").strip() for item in re.split(r"(?<!\\),", cell)]


def _woo_parent(parent: str, type: str) -> str:
    """The cell is `id:31` or a SKU. It is empty for a variation whose parent was deleted."""
    if not parent:
        return "id:" if "variation" in type.lower() else ""
    return parent if parent.startswith("id:") else f"sku:{parent}"


WOOCOMMERCE = Export(
    "WooCommerce products",
    CATALOG,
    signature=("name", "woocommerce"),
    columns={
        "woocommerce": "Visibility in catalog*, Is featured?, Sichtbarkeit im Katalog, "
        "Katalogsichtbarkeit, Visibilité dans le catalogue, Visibilidad en el catálogo, "
        "Visibilità nel catalogo, Zichtbaarheid in catalogus, Backorders allowed?",
        "id": "ID, SKU",
        "type": "Type, Typ, Tipo",
        "name": "Name, Nom, Nombre, Nome, Naam",
        "sku": "SKU, Artikelnummer, UGS, COD",
        "barcode": "GTIN UPC EAN*",
        "status": "Published, Veröffentlicht, Publié, Publicado, Pubblicato, Gepubliceerd, "
        "Visibility in catalog*, Sichtbarkeit im Katalog, Katalogsichtbarkeit, "
        "Visibilité dans le catalogue, Visibilidad en el catálogo, Visibilità nel catalogo, "
        "Zichtbaarheid in catalogus",
        "parent": "Parent, Übergeordnetes Produkt, Eltern, Superior, Genitore, Hoofd",
        "category": "Categories, Kategorien, Catégories, Categorías, Categorie, Categorieën",
        "brand": "Brands, Marken, Marques, Marcas, Marchi, Merken",
        "image": "Images, Bilder, Imágenes, Immagine, Immagini, Afbeeldingen",
        "price": "Regular price, Regulärer Preis, Normaler Preis, Tarif régulier, Prix régulier, "
        "Precio normal, Prezzo di listino, Reguliere prijs",
        "sale_price": "Sale price, Angebotspreis, Tarif promo, Prix promo, Precio rebajado, "
        "Prezzo in offerta, Actieprijs",
        "sale_start": "Date sale price starts, Datum*Angebotspreis beginnt, Date de début de promo,"
        "Día en que empieza el precio*, Data di partenza del prezzo*, Startdatum actieprijs",
        "sale_end": "Date sale price ends, Datum*Angebotspreis endet, Date de fin de promo, "
        "Día en que termina el precio*, Termine data del prezzo*, Einddatum actieprijs",
        "in_stock": "In stock?, Vorrätig?, En stock?, ¿En inventario?, ¿Existencias?, Op voorraad?",
    },
    derived={
        # An apostrophe keeps a spreadsheet from running the cell.
        "name": lambda name: re.sub(r"^'(?=[-=+@])", "", name),
        "id": lambda id, sku: id or sku,
        "parent": _woo_parent,
        "category": lambda category: as_list(_woo_list(category)),
        "brand": lambda brand: _woo_list(brand)[0].rpartition(" > ")[2],
    },
)

# Magento writes a row for each product, then one for each store view, with only what differs.

MAGENTO_VISIBILITY = {
    "1": "Not Visible Individually",
    "2": "Catalog",
    "3": "Search",
    "4": "Catalog, Search",
}


def _magento_categories(category: str) -> str:
    """A path starts at the store's root, which shoppers never see. Names hold commas too."""
    paths = [re.split(r"(?<!\\)/", path) for path in re.split(r",(?! )", category)]
    return as_list([" > ".join(levels[1:]).replace("\\/", "/") for levels in paths])


def _magento_brand(attributes: str, brand: str) -> str:
    found = re.search(r'(?:^|,)(?:brand|manufacturer)="?(.*?)"?(?:,\w+=|$)', attributes)
    return brand or (found[1] if found else "")


def _magento_image(image: str) -> str:
    is_stored = image.startswith("/") and not image.startswith(("//", "/media/"))
    return f"/media/catalog/product{image}" if is_stored else image.replace("no_selection", "")


MAGENTO = Export(
    "Magento products",
    CATALOG,
    signature=("sku", "name", "magento"),
    columns={
        "magento": "store_view_code, attribute_set_code, product_online",
        "type": "product_type",
        "name": "name",
        "sku": "sku",
        "handle": "url_key",
        "status": "product_online, on a website*, visibility",
        "visibility": "visibility",
        "websites": "product_websites",
        "store_view": "store_view_code",
        "category": "categories",
        "brand": "brand, manufacturer",
        "attributes": "additional_attributes",
        "image": "base_image",
        "sale_price": "special_price",
        "sale_start": "special_price_from_date",
        "sale_end": "special_price_to_date",
        "in_stock": "is_in_stock",
        "variation_ids": "configurable_variations",
    },
    derived={
        "on a website": lambda websites, store_view: "yes" if websites or store_view else "no",
        "visibility": lambda visibility: MAGENTO_VISIBILITY.get(visibility) or visibility,
        "category": _magento_categories,
        "brand": _magento_brand,
        "image": _magento_image,
        "variation_ids": lambda variation_ids: "|".join(
            re.findall(r"(?:^|\|)sku=([^,|]+)", variation_ids)
        ),
    },
)

# A feed has an item for each variation. Those of one product share an `item_group_id`.


def _merchant_category(category: str, taxonomy: str) -> str:
    """The shop's own, or else Google's, unless that is given as its number."""
    if category and category != taxonomy:
        return category
    return as_list([re.sub(r"^\d+($| - )", "", taxonomy)])


MERCHANT = Export(
    "Google Merchant feed",
    CATALOG,
    signature=("sku", "name", "merchant"),
    columns={
        "merchant": "image_link, item_group_id, google_product_category",
        "name": "title",
        "sku": "sku, id",
        "category": "category, categories, product_type, google_product_category",
        "taxonomy": "google_product_category",
        "sale": "sale_price_effective_date",
    },
    derived={
        "category": _merchant_category,
        "sale_start": lambda sale: sale.partition("/")[0],
        "sale_end": lambda sale: sale.partition("/")[2],
    },
)

# A comparison names its columns `Last 7 days Clicks` and so on. The chosen period comes first.
SEARCH_CONSOLE = Export(
    "Search Console queries",
    QUERIES,
    signature=("query", "count", "clicks"),
    columns={
        "query": "Top queries, Häufigste Suchanfragen, Requêtes*, Consultas*, "
        "Principais consultas, Query principali, Query più*, *zoekopdrachten, *zapytania, "
        "*sorgular, *dotazy, *sökfrågor*, *truy vấn*, Kueri*, *запрос*, *クエリ, "
        "*검색어, *查询*, *查詢*",
        "count": "Last*Impressions, "
        "*Impressions*, *Impressionen*, *Impresiones*, *Impressioni*, *Impressões*, "
        "*Vertoningen*, *Wyświetlenia*, *Gösterim*, *Görüntüleme*, *Zobrazení*, *Visningar*, "
        "*Exponeringar*, *hiển thị*, *Tayangan*, *Показы*, *表示回数*, *노출*, *展示*, *曝光*",
        "clicks": "Last*Clicks, "
        "*Clicks, *Klicks, *Clics, *Clic, *Cliques, *Klikken, *Kliknięcia, *Tıklama*, "
        "*Kliknutí, *Klick, *lượt nhấp, *Klik, *Клики, *クリック数, *클릭수, *点击次数, *點擊*",
    },
)

GA4 = Export(
    "Google Analytics 4",
    QUERIES,
    signature=("query", "analytics"),
    columns={
        "analytics": "Event count, Total users, Active users, Ereignisanzahl, Número de eventos, "
        "Nombre d'événements, Conteggio eventi, Contagem de eventos, イベント数",
        "query": "Search term, Suchbegriff, Término de búsqueda, Terme de recherche, "
        "Termine di ricerca, Termo de pesquisa, 検索キーワード",
        "count": "count, searches, Event count, Ereignisanzahl, Número de eventos, "
        "Nombre d'événements, Conteggio eventi, Contagem de eventos, イベント数",
        "users": "Total users, Utenti totali, Total de usuários, 総ユーザー数, ユーザーの合計数",
    },
)

MATOMO = Export(
    "Matomo site search",
    QUERIES,
    signature=("query", "count"),
    columns={
        "query": "Label",
        "count": "Searches, nb_visits, Visits",
        "signed_in": "Users",
        "timestamp": "Date",
    },
    derived={
        # Matomo lowers the case of keywords, and sums up those past its limit as `Others`.
        "query": lambda query: "" if query in ("Others", "-1") else query,
        # A week is a range of dates.
        "timestamp": lambda timestamp: re.sub(r".*(\d{4}-\d\d-\d\d).*", r"\1", timestamp),
    },
)

MAGENTO_SEARCHES = Export(
    "Magento search terms",
    QUERIES,
    signature=("query", "count", "store"),
    columns={
        "query": "Search Query, query_text",
        "count": "Hits, Uses, popularity",
        "store": "Store, store_id",
        "suggested": "Suggested Terms, display_in_terms",
    },
    derived={"query": lambda query, suggested: "" if suggested.lower() in ("no", "0") else query},
)

# User Behavior Insights has queries, whose `query` is the engine's request, and events.
# A dump of an index puts the fields under `_source`.


CLICK_ACTIONS = "click", "click_through"
ORDER_ACTION = "purchase"


def _ubi_count(action: str, client_id: str) -> str:
    """An event shows that its client searched. With no client, many may be one search."""
    return "1" if client_id or action in ("", "search", "on_search") else "0"


UBI = Export(
    "User Behavior Insights",
    QUERIES,
    signature=("query", "ubi"),
    columns={
        "ubi": "query, *query_id, query_response*, *action_name, _source.*",
        "query": "user_query, _source.user_query",
        "client_id": "client_id, _source.client_id",
        "timestamp": "timestamp, _source.timestamp",
        "action": "action_name, _source.action_name",
    },
    derived={
        "count": _ubi_count,
        "clicks": lambda action: str(int(action in CLICK_ACTIONS)),
        "orders": lambda action: str(int(action == ORDER_ACTION)),
    },
)

EXPORTS = (
    *(SHOPIFY, WOOCOMMERCE, MAGENTO, MERCHANT),
    *(SEARCH_CONSOLE, GA4, MATOMO, MAGENTO_SEARCHES, UBI),
)


def recognise(kind: Kind, header: Sequence[str]) -> Export | None:
    for export in EXPORTS:
        if export.kind == kind and export.find(header).keys() >= {*export.signature}:
            return export
    return None
