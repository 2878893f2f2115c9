"""The text that a workbook's cell shows."""

import datetime
import re
from typing import Any

lazy from openpyxl.utils.escape import unescape
lazy from xlfmt import format_value

from qa.data.values import Shown

# The file holds these formats by number or by flag, and each computer shows them in its own way.
_LOCAL_DATE = re.compile(r"mm-dd-yy$|m/d/yy h:mm$|\[\$-(F800|x-sysdate)", re.IGNORECASE)
_SHORT_DATES = ("m/d/yyyy", "mm/dd/yyyy", "d/m/yyyy", "dd/mm/yyyy", "d.m.yyyy", "dd.mm.yyyy", "dd-mm-yyyy", "yyyy/m/d")
# Excel shortens a date that is typed in words.
_CLEAR_DATES = ("d mmmm yyyy", "mmmm d, yyyy", "d mmm yyyy", "mmm d, yyyy", "dddd, mmmm d, yyyy", "dddd, d mmmm yyyy")
_SHORTENED = {"d-mmm": ("d mmmm", "mmmm d", "d mmm", "mmm d"), "mmm-yy": ("mmmm yyyy", "mmm yyyy")}
_SEPARATORS = (".,", " ,", "'.", " .")  # Of thousands, and of decimals.


def shown(cell: Any) -> Any:
    value, code = cell.value, cell.number_format
    if isinstance(value, str):
        return unescape(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, datetime.timedelta):
        return _format(value / datetime.timedelta(days=1), code)
    if isinstance(value, datetime.date | datetime.time):
        return Shown(_format(value, code), [_format(value, other) for other in _date_codes(value, code)])
    # "General" shows as many digits as the column is wide, so take them all.
    plain = str(value) if isinstance(value, int) else f"{value:.15g}"
    text = plain if code in ("General", "@") else _format(value, code)
    others = [_separated(text, *separators) for separators in _SEPARATORS]
    # Only grouping and zeros set the two apart. Without its sign, a currency or a percentage would be another number.
    is_bare = re.fullmatch(r"-?[\d,]+(\.\d+)?", text) and float(text.replace(",", "")) == value
    padded = set(code) == {"0"}
    return Shown(text, others + [plain] * bool(is_bare and not padded), text if padded or not is_bare else plain)


def _format(value: Any, code: str) -> str:
    # The library drops the dots of dd.mm.yyyy unless they are escaped.
    if isinstance(value, datetime.date | datetime.time):
        code = re.sub(r'("[^"]*"|\\.)|\.(?!0)', lambda found: found[1] or r"\.", code)
    try:
        return str(format_value(value, code)).strip()
    except ValueError, ArithmeticError, LookupError:
        # What Excel shows when it cannot format a value. It is in no passage, so the row is reported.
        return "####"


def _date_codes(value: datetime.date | datetime.time, code: str) -> list[str]:
    if isinstance(value, datetime.time):
        return [] if value.second else ["h:mm", "hh:mm", "h:mm AM/PM"]
    if code in _SHORTENED:
        return list(_SHORTENED[code])
    codes = [*_CLEAR_DATES, "yyyy-mm-dd", *(_SHORT_DATES if _LOCAL_DATE.match(code) else ())]
    if isinstance(value, datetime.datetime) and value.time() != datetime.time():
        return [f"{day} {hour}" for day in codes for hour in ("h:mm", "hh:mm")]
    return codes


def _separated(text: str, thousands: str, decimal: str) -> str:
    return re.sub(r"(?<=\d)[,.](?=\d)", lambda found: thousands if found[0] == "," else decimal, text)
