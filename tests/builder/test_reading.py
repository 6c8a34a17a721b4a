import gzip
import json
from datetime import date, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from foretype.errors import ForetypeError
from foretype_builder.reading.numbers import read_number

WEIGHTS = {"áo thun": 1200, "shoes, red": 35, '27" tv': 9, "007": 8, "null": 7}
RECORDS = [{"text": text, "weight": weight} for text, weight in WEIGHTS.items()]
CSV = 'text,weight\náo thun,1200\n"shoes, red",35\n"27"" tv",9\n007,8\nnull,7\n'
TSV = "text\tweight\n" + "".join(f"{text}\t{weight}\n" for text, weight in WEIGHTS.items())
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAME = {
    "plain.csv": CSV,
    "upper.CSV": CSV.replace("text,weight", " TEXT , Weight"),
    "bom.csv": "\ufeff" + CSV,
    "unicode.txt": TSV.encode("utf-16"),
    "big-endian.csv": ("\ufeff" + CSV).encode("utf-16-be"),
    "coloured.csv": CSV.replace("text", "\x1b[1mtext").replace("007,8", "\x1b[31m007\x1b[0m,8"),
    "piped": JSONL,
    "windows.csv": CSV.replace("\n", "\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "titled.csv": "Top phrases\n\nExported,by the shop\n" + CSV,
    "gaps.csv": CSV.replace("007", "\n  \n,\n007") + "\n,\n",
    "total.csv": CSV + "Total,1259\n",
    "semicolons.csv": TSV.replace("\t", ";"),
    "sep.csv": "sep=;\n" + TSV.replace("\t", ";"),
    "trailing.csv": CSV.replace("\n", ",\n"),
    "padded.csv": 'weight, text\n1200, áo thun\n35, "shoes, red"\n9, 27" tv\n8, 007\n7, null\n',
    "german.csv": TSV.replace("\t", ";").replace("1200", "1.200").replace(";35", ";35,0"),
    "headless.csv": CSV.partition("\n")[2],
    "plain.tsv": TSV,
    "tabs.txt": TSV,
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": JSONL,
    "lines.json": JSONL,
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 5, "data": RECORDS}),
    "mapping.json": json.dumps(WEIGHTS),
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_of_a_table_reads_the_same(built, write, name):
    assert built(phrases=write(SAME[name], name)).weights == WEIGHTS


def test_parquet(built, tmp_path):
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    assert built(phrases=tmp_path / "a.parquet").weights == WEIGHTS


def test_a_workbook_with_a_cover_sheet_and_a_title(built, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About this export"])
    sheet = workbook.create_sheet("Queries")
    for row in (
        ["Searches"],
        [],
        ["Search term", "Searches", "Day"],
        ["lamp", 100, datetime(2026, 3, 4, 9)],
        [1984, 40, date(2026, 3, 11)],
    ):
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert built(queries=tmp_path / "a.xlsx").weights == {"lamp": 50, "1984": 40}


def test_one_phrase_a_line_keeps_commas_and_quotes(built, write):
    lines = ['"exact" phrase', "a, b, c", "red, white, blue", "search"]
    assert built(phrases=write("\n".join(lines), "a.txt")).texts == lines


def test_a_quote_that_someone_typed_into_a_tsv_log_swallows_nothing(built, write):
    log = write('query\tcount\n"red shoes\t9\nlamp\t8\nsofa"\t7\n', "a.tsv")
    assert built(queries=log).texts == ['"red shoes', "lamp", 'sofa"']


def test_folders_and_globs(built, write, tmp_path):
    write("query,count\nlamp,3\n", "logs [1]/a.csv")
    write('{"q": "lamp", "cnt": 4}\n', "logs [1]/deep/b.jsonl")
    write(b"\0\0", "logs [1]/.DS_Store")
    write("", "logs [1]/_SUCCESS")
    assert built(queries=tmp_path / "logs [1]").weights == {"lamp": 7}
    assert built(queries=f"{tmp_path}/logs*/*.csv", min_searches=1).weights == {"lamp": 3}


def test_a_long_json_log_with_a_broken_line_and_a_change_of_type(built, write):
    line = json.dumps({"q": "lamp", "n": 1, "padding": "x" * 1000}) + "\n"
    text = line * 20_000 + '{"q": 1984, "n": "6"}\n{"q": "cut\n'
    result = built(queries=write(text, "a.jsonl"))
    assert result.weights == {"lamp": 20_000, "1984": 6}
    assert "a.jsonl, row 20002: expected one JSON object" in str(result.summary)


def test_nested_json_fields(built, write):
    catalog = write(json.dumps([{"title": "Air", "brand": {"name": "Nike"}}]), "a.json")
    assert built(catalog=catalog).texts == ["Nike", "Air"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_other_encodings_must_be_named(built, write, encoding):
    path = write(CSV.encode(encoding))
    with pytest.raises(ForetypeError, match="--encoding"):
        built(phrases=path)
    assert built(phrases=path, encoding=encoding).weights == WEIGHTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "bad.csv is empty"),
        ("text,weight\n", "bad.csv is empty"),
        ("weight\n5\n", "bad.csv: found no text column among weight.*--column text="),
        ("label,amount\na,1\n", "found no text column among label, amount"),
        ("text,weight\na,1\n\nb,-2\n", "bad.csv, row 4: weight is negative: '-2'"),
        ("Title\n\ntext,weight\na,1\nb,lots\n", "row 5: weight is not a number: 'lots'"),
        ("text,weight\na,NaN\n", "row 2: weight is not a number"),
        ("text,weight\na,1e999\n", "row 2: weight is not a number"),
        ("text,weight\na,1\nb,2,3\nc,x\n", "row 3: expected 2 cells, found 3\n.*row 4: weight"),
        ('text,weight\na,1\n"b,2\nc,3\nd,4\n', "row 3.*quote left open"),
        ("text;weight\na;35\nb;1.200\n", "row 3: weight '1.200' has two readings.*--decimal"),
        ("query,keyword\na,b\n", "query and keyword could each be the text.*--column text="),
        ("text,count,searches\na,1,2\n", "count and searches could each be the weight"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_no_store(built, write, tmp_path, content, message):
    with pytest.raises(ForetypeError, match=message):
        built(phrases=write(content, "bad.csv"), store=tmp_path / "store")
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.csv.gz", "a.json", "a.jsonl"])
def test_a_damaged_file_is_named(built, write, name):
    with pytest.raises(ForetypeError, match=name):
        built(phrases=write("not what it says", name))


def test_an_option_settles_what_the_column_does_not(built, write):
    path = write("text;weight\na;35\nb;1.200\n")
    assert built(phrases=path, decimal="comma").weights == {"b": 1200, "a": 35}
    assert built(phrases=path, decimal="point").weights == pytest.approx({"a": 35, "b": 1.2})


def test_ambiguous_dates_are_settled_by_any_file_of_the_input(built, write, tmp_path):
    first = write("query,count,date\nlamp,100,06/04/2026\n", "logs/a.csv")
    with pytest.raises(ForetypeError, match=r"'06/04/2026' has two readings.*--date-format"):
        built(queries=first)
    assert "2026-06-04" in str(built(queries=first, date_format="month-first").summary)
    assert "2026-04-06" in str(built(queries=first, date_format="%d/%m/%Y").summary)
    write("query,count,date\nsofa,60,13/04/2026 10:30\n", "logs/b.csv")
    assert built(queries=tmp_path / "logs").weights == {"sofa": 60, "lamp": 50}


@pytest.mark.parametrize(
    "forms",
    [
        ("2026-03-04T23:59:00+07:00", "2026-03-11 00:00:01.5"),
        ("1772582400", "1773187205"),
        ("1772582400000", "1773187205123"),
        ("20260304", "20260311"),
        ("46085", "46092.75"),
        ("04/Mar/2026:10:00:00 +0000", "Wed, 11 Mar 2026 10:00:00 GMT"),
        ("March 4, 2026", "2026/3/11"),
    ],
)
def test_forms_of_time(built, write, forms):
    log = write([("query", "count", "time"), ("lamp", 100, forms[0]), ("sofa", 60, forms[1])])
    result = built(queries=log)
    assert result.weights == {"sofa": 60, "lamp": 50}
    assert "newest day 2026-03-11" in str(result.summary)


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("1.200", {"point": 1.2, "comma": 1200}),
        ("0.125", {"point": 0.125}),
        ("1,234,567", {"point": 1234567}),
        ("12,34,567", {"point": 1234567}),
        ("1\u00a0234,5", {"comma": 1234.5}),
        ("１２", {"point": 12, "comma": 12}),
        ("1.5e3", {"point": 1500}),
        ("1_000", {}),
        ("inf", {}),
        (".", {}),
    ],
)
def test_readings_of_numbers(text, readings):
    assert read_number(text) == readings


def test_a_number_too_large_to_hold_is_broken(built, write):
    with pytest.raises(ForetypeError, match="row 3: weight is not a number"):
        built(phrases=write([("text", "weight"), ("lamp", 1), ("sofa", "9" * 400)]))


def test_a_few_broken_lines_in_a_big_log_are_shown_and_many_stop_the_build(built, write):
    good = b"query,count\n" + b"lamp,1\n" * 500
    broken = b"caf\xc3\nsofa,many\ncaf\xe9,9\n"
    result = built(queries=write(good + broken, "log.csv"))
    assert result.weights == {"lamp": 500}
    assert "skipped 3 (0.6%): broken" in str(result.summary)
    assert "log.csv, row 503: count is not a number: 'many'" in str(result.summary)
    with pytest.raises(ForetypeError, match=r"60 of the 560 rows in .* cannot be read"):
        built(queries=write(good + broken * 20))


def test_the_summary_says_which_column_played_which_part(built, write):
    catalog = write("Title,Vendor,catagory,cost\nDune,Ace,Novels,5\n")
    summary = str(built(catalog=catalog).summary)
    assert "columns: name = Title, brand = Vendor" in summary
    assert "unused: catagory, cost" in summary
    assert "--column category=catagory" in summary
    assert "Novels" in built(catalog=catalog, columns=["category=catagory"]).texts


def test_a_column_named_like_its_role_wins_and_its_rival_is_named(built, write):
    result = built(queries=write("query,count,searches\nlamp,9,70\n"))
    assert result.weights == {"lamp": 9}
    assert "--column count=searches" in str(result.summary)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["weight=Wieght"]}, "--column weight=Wieght: no input.*text, weight"),
        ({"columns": ["colour=text"]}, "expected ROLE=COLUMN"),
        ({"tags": ["country"]}, "--tag country: no input"),
    ],
)
def test_an_option_that_matches_nothing_is_an_error(built, write, options, message):
    with pytest.raises(ForetypeError, match=message):
        built(phrases=write(CSV), **options)


def test_rows_that_an_open_quote_swallows_count_as_broken(built, write):
    log = "user_id,query\n" + "7,lamp\n" * 500 + '7,"sofa\n' + "7,bed\n" * 300
    with pytest.raises(ForetypeError, match=r"301 of the 801 rows(.|\n)*row 502.*quote left open"):
        built(queries=write(log), min_searches=1)


def test_results_may_be_true_or_false(built, write):
    log = write("query,count,Has results\nlamp,9,TRUE\nsofa,9,\nunicorn,9,false\n")
    assert built(queries=log).texts == ["lamp", "sofa"]


def test_counts_are_whole_unless_their_column_shows_otherwise(built, write):
    log = write('query,count\nlamp,"1,200"\nsofa,2.000\n')
    assert built(queries=log).weights == built(phrases=log).weights == {"sofa": 2000, "lamp": 1200}
    log = write("query,count\nlamp,7.250\nsofa,8.5\n")
    assert built(queries=log).weights == {"sofa": 8.5, "lamp": 7.25}


def test_a_huge_cell_in_an_unused_column_loses_and_repeats_no_row(built, write):
    rows = "lamp,1," + "x" * 1000 + "\n"
    log = "query,count,page\nbroken\n" + rows * 10_000 + f'sofa,9,"{"x" * 20_000_000}"\n' + rows
    result = built(queries=write(log))
    assert result.weights == {"lamp": 10_001, "sofa": 9}
    assert "skipped 1 (<0.1%): broken" in str(result.summary)


def test_a_missed_count_is_not_blamed_on_the_floor(built, write):
    with pytest.raises(ForetypeError, match="--column count=Aufrufe") as error:
        built(queries=write("id,query,Aufrufe\n1,lamp,90\n2,sofa,70\n"))
    assert "Lower" not in str(error.value)
    assert "count=id" not in str(error.value)


def test_no_hint_proposes_an_id_as_a_name(built, write):
    catalog = write("name,category_id,brand_ids\nDune,7,8\n")
    assert "Then add --column" not in str(built(catalog=catalog).summary)
