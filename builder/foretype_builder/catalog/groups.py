"""The short phrases that stand for many products: brands, categories and shared leading words."""

from foretype_builder.spelling import SYLLABLE, spell
from foretype_builder.workspace import Workspace

PAIR_LENGTH = 40
LEAD_WORDS = 4
LEAD_TITLES = 3
"""The fewest different titles that must start with the same words."""
BOUND = 0.75
"""Words that go on the same way in this share of their titles are half a name, as `harry` is."""

LABELS = r"^(?:\s*[\[(【][^\])】]*[\])】])*[\s-]*"
"""What stands before a title's first word, such as [SALE]."""
TITLE_START = r"^(?:[\pL\pN][\pL\pN\pM''’.+&/-]*(?: |$))*(?:[\pL\pN][\pL\pN\pM]*[,:(])?"
NO_PHRASE = r"^\p{Latin}{1,4}$|^\S{1,5} \d{1,2}( |$)|[-/&]$|^(những|các|một) \S+$"
"""A lone short word, a quantity such as `set 3`, a dangling hyphen, or `the` and a syllable."""
JOINING_WORDS = """
    a an and at by for from how in is my of on or the to with your
    và của cho với các những một để là trong từ về có không dành bằng kèm tặng tập làm
    der die das ein eine und für mit von aus  el la los las de del con para y en
    le les un une et pour avec du des  dan untuk dengan yang
""".split()  # noqa: SIM905
"""No phrase ends on one of these."""


def derive_groups(work: Workspace) -> None:
    """Makes `entries`: every product and group, with its `popularity` and number of `titles`."""
    _find_leads(work)
    tags = "SELECT NULL::VARCHAR AS identity, NULL::VARCHAR[] AS tags"
    if work.settings.tags:
        tags = """SELECT identity, list_sort(list(tag)) AS tags FROM (
                      SELECT DISTINCT identity, tag
                      FROM (SELECT DISTINCT text, unnest(tags) AS tag FROM members)
                      JOIN groups_spelled USING (text)
                  ) GROUP BY identity"""
    work.db.execute(
        f"""CREATE VIEW members AS
           SELECT brand AS text, 'brand' AS kind, popularity, source, tags FROM products
           UNION ALL SELECT unnest(categories), 'category', popularity, source, tags FROM products
           UNION ALL SELECT unnest(suggested), 'phrase', popularity, source, tags FROM products
           UNION ALL SELECT brand || ' ' || categories[-1], 'pair', popularity, source, tags
           FROM products
           WHERE NOT contains(lower(brand), lower(categories[-1]))
             AND NOT contains(lower(categories[-1]), lower(brand))
             AND length(brand) + length(categories[-1]) < {PAIR_LENGTH}
           UNION ALL SELECT text, 'lead', popularity, source, tags
           FROM title_starts SEMI JOIN leads USING (text);

           CREATE TABLE groups AS
           SELECT text, kind, sum(popularity) AS popularity, count(*) AS titles,
                  min(source) AS source
           FROM members WHERE text IS NOT NULL GROUP BY text, kind"""
    )
    spell(work, "groups")
    # A product counts once for `nike`, though that is both its brand and its title's first word.
    work.db.execute(
        f"""CREATE TABLE grouped AS
            WITH kinds AS (
                SELECT identity, kind, arg_min(shown, (-titles, shown)) AS shown,
                       sum(popularity) + coalesce(max(lift), 0) AS popularity,
                       sum(titles) AS titles, min(source) AS source
                FROM groups_spelled LEFT JOIN leads USING (text, kind)
                GROUP BY identity, kind
            )
            SELECT identity, max(popularity)::FLOAT AS popularity,
                   -- Between equals, a group goes before a pair, and a pair before a product.
                   max(titles) + 0.5 - 0.25 * bool_and(kind = 'pair')::INT AS titles,
                   unnest(arg_min(
                       {{'shown': shown, 'kind': kind, 'source': source}},
                       list_position(['brand', 'category', 'phrase', 'pair', 'lead'], kind)
                   ))
            FROM kinds GROUP BY identity;

            UPDATE grouped SET kind = if(kind = 'pair', 'category', 'phrase')
            WHERE kind IN ('pair', 'lead');
            CREATE TABLE group_tags AS {tags};

            CREATE VIEW entries AS
            SELECT shown, identity, popularity::FLOAT AS popularity, 1::DOUBLE AS titles,
                   'product' AS kind, source, id, url, image, tags
            FROM products
            UNION ALL BY NAME FROM grouped LEFT JOIN group_tags USING (identity)"""
    )


def _find_leads(work: Workspace) -> None:
    """Makes `leads`. Their `lift` puts them above every title with the same first word."""
    words = 0 if "leads" in work.settings.without else LEAD_WORDS
    work.db.execute(
        f"""CREATE TABLE titles AS
            SELECT lower(shown).regexp_replace('{LABELS}', '').regexp_extract('{TITLE_START}')
                       .rtrim(' ,:(').string_split(' ')[:{LEAD_WORDS + 1}] AS words,
                   hash(identity) AS title, popularity, source, tags
            FROM products;

            CREATE VIEW title_starts AS
            SELECT array_to_string(words[:size], ' ') AS text, words[size + 1] AS next, *
            FROM (SELECT *, unnest(range(1, least(len(words), {words}) + 1)) AS size FROM titles)"""
    )
    # A long last word stands on its own: `điện thoại samsung`, though `galaxy` always follows.
    work.db.execute(
        rf"""CREATE TABLE leads AS
             WITH shared AS (
                 SELECT hash(text) AS start FROM title_starts GROUP BY start
                 HAVING count(*) >= {LEAD_TITLES}
             ), branches AS (
                 SELECT text, next, count(DISTINCT title) AS titles FROM title_starts
                 WHERE hash(text) IN (FROM shared) GROUP BY text, next
             ), starts AS (
                 SELECT text, string_split(text, ' ') AS words, sum(titles) AS titles,
                        coalesce(max(titles) FILTER (
                            next NOT IN (SELECT unnest($joining)) AND next !~ '.*\d.*'
                        ), 0) AS bound
                 FROM branches GROUP BY text
             ), best AS (
                 SELECT words[1] AS first, max(popularity) AS lift FROM titles GROUP BY first
             )
             SELECT text, 'lead' AS kind, lift FROM starts JOIN best ON first = words[1]
             WHERE titles >= {LEAD_TITLES} AND words[-1] NOT IN (SELECT unnest($joining))
               AND regexp_matches(text, '\pL\pM*\pL') AND NOT regexp_matches(text, '{NO_PHRASE}')
               AND (bound < {BOUND} * titles OR regexp_matches(text, ' [a-z]{{6,}}$'))""",
        {"joining": JOINING_WORDS},
    )
    # One Vietnamese syllable is mostly half a word, unless longer phrases are built on it.
    work.db.execute(
        f"""DELETE FROM leads WHERE text NOT LIKE '% %' AND regexp_matches(text, '{SYLLABLE}')
            AND text NOT IN (SELECT split_part(text, ' ', 1) FROM leads WHERE text LIKE '% %')"""
    )
