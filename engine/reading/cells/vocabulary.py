"""The vocabulary of exports: what a single cell or column name looks like."""

import re
import unicodedata

from engine.reading.cells.spelling import spelling_of

# Words that stand where a reading should be. Any other text in a station is missing too; these
# only help to tell a dead station from a column of labels.
MISSING_WORD = (
    r"(?i)^(?:[-*?._–—#]+|[+-]?(?:nan|inf|infinity)|n[/.]?a\.?|n\.?d\.?|null|none|nil|nat|m{1,2}"
    r"|#[a-z/0 ]+[!?]?|\[-?\d+\].*|bad(?: .*)?|.*\b(?:timeout|fail|failed|failure|offline)"
    r"|shutdown|no ?(?:data|sample|result|value|good data.*)|missing|invalid|invld|err(?:or)?"
    r"|(?:over|under) ?(?:range|load)|out of (?:serv.*|range)|pt created|configure|scan off"
    r"|intf shut|not connect.*|calib.*|[<>] ?[\d.,]+)$"
)
TOTAL_WORD = (
    r"(?i)^(?:(?:grand |sub)?totals?|sum(?:me|mary)?|mean|averages?|avg|min(?:imum)?"
    r"|max(?:imum)?|median|count|std.*|st\.? ?dev.*|standard deviation|gesamt|mittelwert)\b"
)
# Inspection sheets list each dimension's limits above or below the parts.
LIMIT_WORD = (
    r"(?i)^(?:[ul][sct]l|(?:upper|lower|[+-]) ?(?:spec|tol|limit|control).{0,20}|tolerance)$"
)
AIM_WORD = r"(?i)^(?:nominal|target|set ?point)$"
CLOCK = (
    r"(?i)^\d{1,2}(?::\d\d|h\d\d|[:.]\d\d[:.]\d\d(?:[.,]\d+)?)"
    r"(?: ?[ap]m)?(?: ?(?:z|[a-z]{3,4}|[+-][\d:]+))?$"
)

_NUMBER = re.compile(
    r"[-+(−–]?[$€£]?(?:\d{1,3}([,.' ’])(?:\d{2,3}\1)*\d{3}(?!\d)|\d+|(?=[.,]\d))(?:[.,]\d*)?"
    r"(?:[eEdD][-+−]?\d+)?[-)]?"
)
_UNIT_ATOM = (
    r"[yzafpnuµμmcdhkMG]?(?:m|g|s|l|L|A|V|W|Wh|VA|VAr|var|J|N|Nm|Pa|bar[ag]?|Hz|S|mol|M|ohm|Ω)|k?t|[mµμn]?T"
    r"|(?i:°|º|deg(?:rees?)?)\s?[CFKcfkT]?|[CFK]|%\s?\w{0,4}|(?i:pp[mbt]v?|psi[ag]?|rpm|ntu|ftu|ph|psu"
    r"|min|sec|hr?|d|day|yr|mo|dy|mn|ft|in|inhg|mmhg|mi|nmi|mph|kph|knots?|kn|kts?|gpm|lpm|cfm|scfm|gal"
    r"|lbs?|db[a]?|volts?|amps?|celsius|fahrenheit|kelvin|percent|pct|meters?|metres?|counts?|atm"
    r"|torr|cp|rad|lux|units?|unitless|ts|rn)|1|-+"
)
_UNIT = rf"(?:(?:{_UNIT_ATOM})(?:\^?-?[1-4]|[²³])?(?:\s?[/·*. ]\s?(?!$)|$))+"
_TIME_NAME = re.compile(
    r"\b(?:date|time|datetime|timestamp|stamp|ts|epoch|unix|utc|datum|zeit|zeitstempel|uhrzeit"
    r"|fecha|hora|heure|horodatage|tijd)\b"
)


def is_number(cell: str) -> bool:
    """In any convention, with or without a unit after it."""
    if _is_plain(cell):
        return True
    text = unicodedata.normalize("NFKC", cell)
    found = _NUMBER.match(text)
    rest = text[found.end() :].strip() if found else ""
    return found is not None and (not rest or (rest[0] not in "1-" and is_unit(rest)))


def is_time(cell: str) -> bool:
    if _is_plain(cell):
        return False
    return bool(re.match(CLOCK, cell)) or spelling_of(cell, "dmy") is not None


def _is_plain(cell: str) -> bool:
    """Most cells are such numbers, and this is much quicker than the patterns."""
    return cell.removeprefix("-").replace(".", "", 1).isdecimal()


def is_value(cell: str) -> bool:
    return len(cell) < 60 and (is_number(cell) or is_time(cell))


def is_missing_word(cell: str) -> bool:
    return len(cell) < 200 and re.match(MISSING_WORD, cell) is not None


def is_unit(text: str) -> bool:
    return len(text) < 20 and re.fullmatch(_UNIT, text) is not None


def unit_in(name: str) -> str | None:
    """The unit of a name such as 'Flow (m³/h)'."""
    found = re.search(r"[(\[]([^()\[\]]+)[)\]]$", name[-40:])
    return found[1] if found and is_unit(found[1]) else None


def plain(name: str) -> str:
    """A column name as lower-case words: 'SiteID_2' gives 'site id 2'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def names_time(name: str) -> bool:
    return _TIME_NAME.search(plain(name)) is not None
