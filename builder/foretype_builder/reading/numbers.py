"""Numbers and prices as people write them. `1.200` has two readings, and this does not choose."""

import math
import re
import unicodedata

GROUPING = r"\s'’"
STYLES = {
    style: (
        re.compile(
            rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}{GROUPING}]\d{{3}})+|\d\d?({other}\d\d)+{other}\d{{3}})"
            rf"({mark}\d*)?(e[-+]?\d+)?",
            re.IGNORECASE,
        ),
        re.compile(rf"[{other}{GROUPING}]"),
    )
    for style, mark, other in (("point", r"\.", ","), ("comma", ",", r"\."))
}

SIGNS = {
    "€": "EUR",
    "£": "GBP",
    "₫": "VND",
    "đ": "VND",
    "vnđ": "VND",
    "₹": "INR",
    "₩": "KRW",
    "원": "KRW",
    "円": "JPY",
    "元": "CNY",
    "₽": "RUB",
    "руб": "RUB",
    "₺": "TRY",
    "tl": "TRY",
    "₴": "UAH",
    "₪": "ILS",
    "฿": "THB",
    "₱": "PHP",
    "zł": "PLN",
    "kč": "CZK",
    "ft": "HUF",
    "lei": "RON",
    "rp": "IDR",
    "rm": "MYR",
    "r$": "BRL",
    "us$": "USD",
    "c$": "CAD",
    "ca$": "CAD",
    "a$": "AUD",
    "au$": "AUD",
    "nz$": "NZD",
    "hk$": "HKD",
    "s$": "SGD",
    "euro": "EUR",
    **dict.fromkeys(("$", "¥", "kr", "rs", "fr", "r"), ""),
}
"""The currency that each stands for. Empty where several share it."""
CODES = """
    aed ars aud bdt bgn bhd brl cad chf clp cny cop crc czk dkk dop dzd egp eur gbp gel ghs gtq hkd
    huf idr ils inr iqd isk jod jpy kes krw kwd kzt lkr lyd mad mxn myr ngn nok npr nzd omr pen php
    pkr pln qar ron rsd rub sar sek sgd thb tnd try twd tzs uah ugx usd uyu uzs vnd xaf xof zar
""".split()  # noqa: SIM905
"""Those that are known beside a number, where other letters are a unit, as in `12 pcs`."""
IN_THOUSANDTHS = {"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"}

_SIGN = rf"(?:{'|'.join(map(re.escape, sorted([*SIGNS, *CODES], key=len, reverse=True)))})"
_PRICE = re.compile(
    rf"(?:(?:from|ab|dès|desde|từ) )?((?:{_SIGN}(?:(?<=\w)\.)? ?){{0,2}})"
    rf"(\d(?:[\d.,{GROUPING}]*\d)?|\.\d+)(?:[.,][-–—]{{1,2}})?((?: ?{_SIGN}\.?){{0,2}})"
)
_LONGEST_PRICE = 60


def read_number(text: str) -> dict[str, float]:
    """The value in each decimal style that can read the text. Empty when it is no number."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    readings = {}
    for style, (pattern, grouping) in STYLES.items():
        if pattern.fullmatch(text):
            try:
                value = float(grouping.sub("", text).replace(",", "."))
            except ValueError:
                continue
            if math.isfinite(value):
                readings[style] = value
    return readings


def read_price(text: str) -> dict[str, float]:
    """`read_number` for `1.299,00 €`, `$15` or `15.00 USD`.

    Beside a currency that has no thousandths, `1.299` has one reading.
    """
    if not (found := _PRICE.fullmatch(_tidied(text))):
        return read_number(text)
    readings = read_number(found[2])
    if (found[1] or found[3]) and currency_of(text) not in IN_THOUSANDTHS:
        return {style: v for style, v in readings.items() if v == max(readings.values())}
    return readings


def currency_of(text: str) -> str | None:
    """The ISO 4217 code that a price gives. A bare `$` gives none."""
    found = _PRICE.fullmatch(_tidied(text))
    signs = re.findall(_SIGN, f"{found[1]} {found[3]}") if found else []
    return next(filter(None, map(read_currency, signs)), None)


def read_currency(text: str) -> str | None:
    code = SIGNS.get(_tidied(text), text.strip().upper())
    return code if re.fullmatch("[A-Z]{3}", code) and code != "NAN" else None


def _tidied(text: str) -> str:
    if len(text) > _LONGEST_PRICE:
        return ""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())
