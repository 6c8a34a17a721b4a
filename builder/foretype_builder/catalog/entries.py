"""What a catalogue offers as suggestions: phrases that stand for many products, and whole titles.

products -> families -> titles -> clauses -> mined -+-> grouped
         -> brands, categories and their pairs -----+
"""

import pyarrow as pa

from foretype.text.characters import UNSPACED
from foretype.text.keys import is_unspaced
from foretype_builder import tags
from foretype_builder.catalog.mining import LONGEST, mine_phrases, parse_catalog
from foretype_builder.catalog.titles import MAY_HAVE_VARIANT, VARIANT
from foretype_builder.languages import Language
from foretype_builder.spelling import spell
from foretype_builder.workspace import Workspace

WORTH = "(0.5 + popularity)::DECIMAL(18, 4)"
"""What a product adds to a phrase. Decimals add up to the same in any order."""
WORD = rf"[{UNSPACED}]|[^\pZ\pP\pS{UNSPACED}]+"
HOUSE_SHARE = 0.8
"""A brand with this share of the branded products is the shop's own, and tells none apart."""
STEM_LETTERS = 4
"""A brand competes with the words that start with as many of its letters."""


def derive_entries(work: Workspace, language: Language) -> None:
    """Takes `products`, and finds what can be suggested.

    Leaves `families`, with a row for each whole title, `grouped`, with one for each phrase, and
    `aliases`, with the other texts that find either. `clauses` has the words of a sample of titles.
    """
    work.progress("Finding phrases in the catalogue")
    work.db.execute("CREATE TABLE aliases (identity VARCHAR, alias VARCHAR)")
    _group_families(work)
    work.db.execute(
        f"""CREATE TABLE brands AS
            SELECT lower(brand).regexp_replace('[®™©]', '', 'g') AS brand, count(*) AS products
            FROM products WHERE brand IS NOT NULL GROUP BY ALL;

            CREATE VIEW house_brands AS
            FROM brands WHERE products >= {HOUSE_SHARE} * (SELECT sum(products) FROM brands)"""
    )
    parse_catalog(work, language)
    mine_phrases(work, language)
    _group(work, language)
    _restrain_brands(work)
    _stem_categories(work, language)


def _stem_categories(work: Workspace, language: Language) -> None:
    """Makes `category_stems`, and `names_category`, which says if a text has all of those.

    Such a text is shown without its category: "helmet in Helmets" would narrow nothing.
    """

    def start_of(word: str) -> str:
        """What all its forms start with: `batter` for `batteries`."""
        start, forms = word, language.other_forms(word)
        while not all(form.startswith(start) for form in forms):
            start = start[:-1]
        return start if is_unspaced(word) else f" {start if start[2:] else word}"

    rows = work.db.sql(
        f"""SELECT category, regexp_extract_all(translate(lower(category), '''’', ''), '{WORD}')
            FROM (SELECT DISTINCT unnest(categories[-1:]) AS category FROM products)"""
    ).fetchall()
    starts = {word: start_of(word) for word in {word for _, words in rows for word in words}}
    stems = [[starts[w] for w in words if w not in language.small_words] for _, words in rows]
    schema = pa.schema({"category": pa.string(), "stems": pa.list_(pa.string())})
    work.create("category_stems", pa.table([[row[0] for row in rows], stems], schema=schema))
    work.db.execute(
        """CREATE MACRO names_category(text, stems) AS list_bool_and([
               contains(' ' || replace(text, '-', ' ').replace('''', ''), stem) FOR stem IN stems
           ])"""
    )


def _group_families(work: Workspace) -> None:
    """Makes `families`, where titles that differ only in colour or size are one.

    A family shows what they share, has each as an alias, and leads to the best seller in stock. If
    their tags differ it leads to none, as a filter could otherwise open one that it excludes.
    """
    work.db.execute(
        rf"""CREATE VIEW stemmed AS
             SELECT *, hash(brand, categories, if(
                 contains(stem, ' ') AND stem IS DISTINCT FROM brand, lower(stem), identity
             )) AS family
             FROM (
                 SELECT *, if(regexp_matches(lower(shown), '{MAY_HAVE_VARIANT}'),
                              regexp_replace(shown, '{VARIANT}', ''), shown) AS stem
                 FROM products
             );

             CREATE TABLE family_members AS
             SELECT product, family, hash(identity) AS name FROM stemmed;

             CREATE TABLE varied AS
             SELECT family FROM family_members GROUP BY family HAVING min(name) < max(name);

             CREATE TABLE variants AS
             SELECT product, family FROM family_members SEMI JOIN varied USING (family);

             CREATE TABLE shared AS
             SELECT family, unnest(arg_min(
                        {{'text': regexp_replace(shown, '{VARIANT}', ''), 'fullest': shown,
                          'brand': brand, 'categories': categories, 'source': source,
                          'id': id, 'url': url, 'image': image}},
                        (in_stock IS FALSE, -popularity, shown, id)
                    )),
                    max(popularity) AS popularity, sum({WORTH}) AS worth,
                    bool_and(in_stock IS false) AS is_sold_out,
                    {tags.UNION if work.settings.tags else "NULL::VARCHAR[]"} AS tags,
                    count(DISTINCT tags) > 1 AS is_mixed
             FROM products JOIN variants USING (product) GROUP BY family;

             UPDATE shared SET id = NULL, url = NULL, image = NULL WHERE is_mixed;
             ALTER TABLE shared DROP is_mixed;
             DROP TABLE family_members; DROP TABLE varied"""
    )
    spell(work, "shared")
    work.db.execute(
        f"""CREATE VIEW families AS
            SELECT product AS family, shown, shown AS fullest, identity, brand, categories, source,
                   id, url, image, popularity, {WORTH} AS worth, tags,
                   in_stock IS false AS is_sold_out
            FROM products ANTI JOIN variants USING (product)
            UNION ALL BY NAME SELECT * EXCLUDE (text) FROM shared_spelled;

            INSERT INTO aliases
            SELECT DISTINCT shared_spelled.identity, products.shown
            FROM products JOIN variants USING (product) JOIN shared_spelled USING (family)"""
    )


def _find_leading_categories(work: Workspace, language: Language) -> None:
    """Makes `leading_categories`, which go before a brand: `Tủ lạnh Aqua`, but `Crane Bells`.

    Where most titles lack the language's own letters, a category goes by its own titles.
    """
    work.db.execute(
        f"""CREATE TABLE leading_categories AS
            WITH spoken AS (
                SELECT categories[-1] AS category, count(*) AS titles,
                       count_if(regexp_matches(lower(category || shown), $letters)) AS own
                FROM products WHERE {language.head_first} AND len(categories) > 0 GROUP BY ALL
            )
            SELECT category FROM spoken
            QUALIFY own > 0 OR 2 * sum(own) OVER () > sum(titles) OVER ()""",
        {"letters": language.letters},
    )


def _group(work: Workspace, language: Language) -> None:
    """Makes `grouped`. A phrase that comes about in two ways counts its products once."""
    _find_leading_categories(work, language)
    pair = """if(categories[-1] IN (FROM leading_categories), categories[-1] || ' ' || brand,
                 brand || ' ' || categories[-1]).regexp_replace('[®™©]', '', 'g')"""
    work.db.execute(
        """CREATE VIEW members AS
             SELECT brand AS text, 'brand' AS kind, popularity, source, tags FROM products
             UNION ALL SELECT unnest(categories), 'category', popularity, source, tags FROM products
             UNION ALL SELECT unnest(suggested), 'phrase', popularity, source, tags FROM products"""
    )
    work.db.execute(
        rf"""CREATE TABLE groups AS
             WITH pairs AS (
                 SELECT brand, categories[-1:] AS categories, sum({WORTH}) / 2 AS worth,
                        min(source) AS source, count(*) AS products,
                        lower(brand).regexp_replace('[®™©]', '', 'g') AS plain,
                        string_split(lower(categories[-1]), ' ') AS words
                 FROM products WHERE brand IS NOT NULL AND len(categories) > 0 GROUP BY ALL
             )
             SELECT text, kind, sum({WORTH})::DOUBLE AS worth, min(source) AS source,
                    NULL::VARCHAR AS brand
             FROM members WHERE text IS NOT NULL GROUP BY text, kind
             UNION ALL
             SELECT {pair}, 'pair', worth, source, plain
             FROM pairs
             WHERE plain NOT IN (SELECT brand FROM house_brands)
               AND length(brand) + length(categories[-1]) < {LONGEST}
               -- `All Phones with Plans` is a menu's wording, and `Park Tool Tools` stutters.
               AND len(words) <= {3 + language.head_first} AND NOT list_has_any(words, $small)
               AND NOT list_has_any(
                   [word[:{STEM_LETTERS}] FOR word IN words],
                   [word[:{STEM_LETTERS}] FOR word IN string_split(plain, ' ')]
               )
             UNION ALL SELECT text, 'mined', worth, source, brand FROM mined""",
        {"small": [*language.small_words - language.links, "all", "other"]},
    )
    # `All Prepaid Phones` is only a menu's way to `Prepaid Phones`.
    work.db.execute(
        """DELETE FROM groups WHERE kind = 'category'
           AND lower(text) IN (SELECT 'all ' || lower(text) FROM groups WHERE kind = 'category')"""
    )
    spell(work, "groups")
    work.db.execute(
        """CREATE TABLE grouped AS
           WITH kinds AS (
               SELECT identity, kind, arg_min(shown, (-worth, shown)) AS shown, min(brand) AS brand,
                      if(kind = 'mined', max(worth), sum(worth))::FLOAT AS worth,
                      min(source) AS source
               FROM groups_spelled GROUP BY identity, kind
           )
           SELECT identity, max(worth)::DOUBLE AS worth, unnest(arg_min(
                      {'shown': shown, 'kind': kind, 'source': source, 'brand': brand},
                      list_position(['brand', 'category', 'phrase', 'pair', 'mined'], kind)
                  )), NULL::VARCHAR[] AS tags
           FROM kinds GROUP BY identity"""
    )
    if work.settings.tags:
        work.db.execute(
            f"""UPDATE grouped SET tags = found FROM (
                   SELECT identity, list_sort(list(tag)) AS found FROM (
                       SELECT DISTINCT identity, tag
                       FROM (
                           SELECT text, unnest(tags) AS tag FROM members
                           UNION SELECT {pair}, unnest(tags) FROM products
                       ) JOIN groups_spelled USING (text)
                   ) GROUP BY identity
               ) tagged WHERE grouped.identity = tagged.identity"""
        )


def _restrain_brands(work: Workspace) -> None:
    """Lowers the phrases in `grouped` whose brand starts like a common word.

    Whoever types `case` seldom wants Case-Mate. Such phrases keep only the square of the brand's
    share of the titles that have a word with that start.
    """
    work.db.execute(
        f"""WITH starts AS (
                SELECT DISTINCT title, word[:{STEM_LETTERS}] AS start
                FROM (SELECT title, unnest(words) AS word FROM clauses)
                UNION SELECT title, brand[:{STEM_LETTERS}] FROM titles
            ), alike AS (
                SELECT start, count(*) AS titles FROM starts GROUP BY start
            ), mentions AS (
                SELECT title, brand FROM titles
                UNION SELECT title, word FROM (SELECT title, unnest(words) AS word FROM clauses)
                WHERE word IN (SELECT brand FROM brands)
            ), shares AS (
                SELECT brand, least(1, 2 * count(*) / any_value(titles)) AS share
                FROM mentions JOIN alike ON start = brand[:{STEM_LETTERS}] GROUP BY brand
            )
            UPDATE grouped SET worth = worth * share * share FROM shares
            WHERE share < 1 AND kind IN ('pair', 'mined')
              AND shares.brand = coalesce(grouped.brand, split_part(identity, ' ', 1))"""
    )
