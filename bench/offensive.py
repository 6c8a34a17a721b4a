"""What the offensive lists drop, of real queries and of each language's commonest words."""

from collections.abc import Sequence
from typing import TextIO

import click
from wordfreq import top_n_list

from foretype.text.word_list import WordList
from foretype_builder.logs.offensive import word_list

CODES = {
    "arabic": "ar", "chinese": "zh", "czech": "cs", "danish": "da", "dutch": "nl",
    "english": "en", "finnish": "fi", "french": "fr", "german": "de", "hindi": "hi",
    "hungarian": "hu", "indonesian": "id", "italian": "it", "japanese": "ja", "korean": "ko",
    "norwegian": "nb", "persian": "fa", "polish": "pl", "portuguese": "pt", "romanian": "ro",
    "russian": "ru", "spanish": "es", "swedish": "sv", "turkish": "tr", "vietnamese": "vi",
}  # fmt: skip
"""The languages that have both a list and word frequencies."""


@click.command()
@click.argument("logs", nargs=-1, type=click.File(encoding="utf-8"))
@click.option("--words", type=click.IntRange(1), default=20_000, help="Of each language.")
def command(logs: tuple[TextIO, ...], words: int) -> None:
    """List what the offensive lists drop, so that a reader can judge it.

    Each of LOGS has one query a line.
    """
    queries = sorted({line.strip().lower() for log in logs for line in log} - {""})
    refused = dropped(word_list(), queries)
    for query in refused:
        click.echo(f"query: {query}")
    total = unnamed = named = 0
    for language, code in CODES.items():
        common = top_n_list(code, words)
        by_default, by_name = dropped(word_list(), common), dropped(word_list((language,)), common)
        click.echo(f"{language}: {' '.join(by_default)}")
        click.echo(f"{language}, only if named: {' '.join(sorted({*by_name} - {*by_default}))}")
        total, unnamed, named = total + len(common), unnamed + len(by_default), named + len(by_name)
    click.echo(f"{len(refused):,} of {len(queries):,} distinct queries are dropped.")
    click.echo(f"{unnamed:,} of {total:,} words are dropped, or {named:,} with --language.")


def dropped(lists: WordList, texts: Sequence[str]) -> list[str]:
    return [text for text, terms in zip(texts, lists.find_all(texts), strict=True) if terms]
