"""The strptime format of a single written date or time."""

import re
from dataclasses import dataclass

from engine.reading.layout import DateOrder

# Minutes east of UTC. Abbreviations with several meanings (IST, CST, BST) get their commonest.
ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 60, "bst": 60, "cet": 60, "mez": 60}
ZONES |= {"cest": 120, "mesz": 120, "eet": 120, "eest": 180, "msk": 180, "ist": 330, "jst": 540}
ZONES |= {"kst": 540, "sgt": 480, "awst": 480, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780}
ZONES |= {"est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420, "mdt": -360}
ZONES |= {"pst": -480, "pdt": -420, "akst": -540, "akdt": -480, "hst": -600}
ZONE = rf"(?:(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?|{'|'.join(ZONES)})"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = (
    rf"(?P<a>\d{{4}}|\d\d?|{_MONTH})(?P<ab>[-/. ]|\. )(?P<b>\d\d?|{_MONTH})"
    r"(?P<bc>[-/. ]|[,.] )(?P<c>\d{4}|\d\d?)"
)
_TIME = (
    r"(?P<gap>t|[ _:-]|, | - | at )\d\d?(?P<mark>[:.h-])\d\d"
    r"(?P<seconds>(?P=mark)\d\d(?P<fraction>\.\d{1,9})?)?(?P<half> ?[ap]m)?"
)
_STAMP = re.compile(
    rf"(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?{_DATE}"
    rf"(?:{_TIME}(?P<zone> ?{ZONE})?)?",
    re.IGNORECASE,
)
# Java and C put the year last, after the time; it is moved before parsing.
YEAR_LAST = r"^[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$"
_COMPACT = re.compile(r"(?:19|20)\d{6}([T _])(\d\d:?\d\d(?::?\d\d)?)( ?Z)?")
_MONTHLY = re.compile(r"(?:19|20)\d\d-[01]\d")


@dataclass(frozen=True)
class Spelling:
    format: str  # without the zone
    zoned: bool = False
    ordered: bool = False  # whether the day and month order had to be told


def spelling_of(text: str, order: DateOrder) -> Spelling | None:
    """
    >>> spelling_of("14-May-11 00:00:00", "mdy").format
    '%d-%B-%y %H:%M:%S'
    """
    if _MONTHLY.fullmatch(text):
        return Spelling("%Y-%m")
    if found := _COMPACT.fullmatch(text):
        fields = ["%H", "%M", "%S"][: len(found[2].replace(":", "")) // 2]
        between = ":" if ":" in text else ""
        return Spelling(f"%Y%m%d{found[1]}{between.join(fields)}", bool(found[3]))
    found = _STAMP.fullmatch(re.sub(YEAR_LAST, r"\1 \2 \4 \3", text))
    if found is None:
        return None
    a, b, c = found["a"], found["b"], found["c"]
    ordered = a.isdigit() and b.isdigit() and len(a) < 4
    if a.isdigit() and b.isdigit() and found["ab"] != found["bc"]:
        return None
    if not a.isdigit():
        order = "mdy"
    elif len(a) == 4:
        order = "ymd"
    elif not b.isdigit() or (order == "ymd" and len(c) == 4):
        order = "dmy"
    codes = []
    for role, part in zip(order, (a, b, c), strict=True):
        if role == "y" and len(part) == 1:
            return None
        year = "%Y" if len(part) == 4 else "%y"
        codes.append("%B" if not part.isdigit() else {"y": year, "m": "%m", "d": "%d"}[role])
    format_ = f"{codes[0]}{found['ab']}{codes[1]}{found['bc']}{codes[2]}"
    if found["weekday"]:
        format_ = f"%A, {format_}" if "," in found["weekday"] else f"%A {format_}"
    if mark := found["mark"]:
        format_ += f"{found['gap']}{'%I' if found['half'] else '%H'}{mark}%M"
        format_ += f"{mark}%S" if found["seconds"] else ""
        format_ += "%.f" if found["fraction"] else ""
        format_ += f"{found['half'][:-2]}%p" if found["half"] else ""
    return Spelling(format_, bool(found["zone"]), ordered)


def minutes_east(zone: str) -> int:
    found = re.search(r"([+-])(\d\d??):?(\d\d)?$", zone)
    if found is None:
        return ZONES[zone.lower()]
    return (int(found[2]) * 60 + int(found[3] or 0)) * (-1 if found[1] == "-" else 1)
