"""From a sample of raw rows to a layout. Choices come first, then evidence, then a known layout."""

from dataclasses import replace

import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading.cells import vocabulary
from engine.reading.cells.codes import code_of
from engine.reading.cells.numbers import to_numbers
from engine.reading.columns import roles
from engine.reading.columns.chosen import with_known_columns
from engine.reading.columns.marks import number_notes, with_number_styles
from engine.reading.layout import Clock, Layout, Long, Options
from engine.reading.shape.long import find_long, holds_several_quantities
from engine.reading.shape.side_by_side import own_table
from engine.reading.sources.raw import Raw
from engine.reading.time.clock import find_clock, time_kind
from engine.reading.time.date_order import ORDER_WORDS, settle_order, with_swaps
from engine.reading.time.times import EPOCH_UNITS, to_times


def infer(raw: Raw, options: Options, like: Layout) -> tuple[Layout, list[str]]:
    """The layout and its notes. `like` is how an earlier file of the same source was read."""
    sample = raw.sample
    options = with_known_columns(options, sample.columns)
    if options.first_row and raw.dialect:
        options = replace(options, usual_first_row=raw.dialect.first_row)
    known = words.match_names((*like.numbers, *like.labels), sample.columns)
    numbers = {known[name] for name in like.numbers if name in known}
    numbers |= {*(options.stations or ()), *(options.value or ())}
    kinds = {c.name: kind for c in sample if c.name not in numbers and (kind := time_kind(c))}
    clock = _known_clock(sample, kinds, options, like) or find_clock(sample, kinds, options)
    notes: list[str] = []
    if clock:
        usual = like.clock.order if like.clock else None
        clock, reason = settle_order(clock, sample, lambda: raw.frames(()), options, usual)
        clock = with_swaps(clock, sample, options)
        notes += _clock_notes(clock, reason, options)
    else:
        notes.append("There is no date column, so the rows are taken in the order given.")
    timed = set(clock.parts.values()) if clock else set()
    blank = [name for name in raw.unnamed if _is_blank(sample[name]) and name not in numbers]
    own = own_table(sample, kinds, clock, blank, options)
    columns = [sample[name] for name in own if name not in timed and name not in blank]

    layout = Layout(options, raw.sheet, raw.dialect, tuple(sample.columns), clock=clock)
    plausible = [c for c in columns if c.name not in kinds and _can_be_numbers(c)]
    layout, doubtful = with_number_styles(layout, plausible, like)
    layout = _with_written_codes(layout)
    parsed = {
        c.name: to_numbers(
            c, "," if c.name in layout.comma else ".", layout.suffixes.get(c.name, "")
        )
        for c in plausible
    }
    unknown = [c for c in columns if c.name not in numbers]
    reasons = _label_reasons(unknown, parsed, kinds, raw, clock) if unknown else {}
    reasons |= {
        known[name]: "as before"
        for name in like.labels
        if name in known
        and known[name] in own
        and known[name] not in timed
        and known[name] not in reasons
    }
    reasons = {name: why for name, why in reasons.items() if name not in numbers}
    reasons |= dict.fromkeys((*(options.labels or ()), *(options.key or ())), "as chosen")
    if unfit := [c.name for c in columns if c.name not in reasons and c.name not in parsed]:
        raise ReadError(f"{words.names(unfit)} cannot be a station, as it does not hold numbers.")
    stations = [c.name for c in columns if c.name not in reasons]
    if not stations:  # better a counter than nothing, as in a table of whole numbers
        stations = [
            name
            for name, why in reasons.items()
            if why in ("a counter", "a flag") and name in parsed
        ]
    if not stations:
        raise ReadError("it has no column of numeric readings; check its separator and header.")

    long = None
    if clock and options.key != ():
        labels = pl.DataFrame([c for c in columns if c.name not in stations])
        values = pl.DataFrame([parsed[name] for name in stations])
        long, stations = _long_form(to_times(sample, clock, options), labels, values, options, like)
    elif options.key:
        raise ReadError("it has no time column, which a long file needs; name one.")
    if options.stations is not None and not long:
        reasons |= {name: "as chosen" for name in stations if name not in options.stations}
        stations = [name for name in stations if name in options.stations]
        if not stations:
            raise ReadError("no station was chosen; choose at least one.")
    notes += number_notes(layout, doubtful, stations)
    labelled = [c.name for c in columns if c.name not in stations]
    if not long:
        notes += _label_notes({name: reasons[name] for name in labelled})
    units = {name: unit for name in stations if (unit := vocabulary.unit_in(name))}
    units |= {new: like.units[old] for old, new in known.items() if old in like.units}
    units |= layout.suffixes | raw.units
    chosen = options.units or {}
    units |= {own: chosen[name] for name, own in words.match_names(chosen, stations).items()}
    units = {name: unit for name, unit in units.items() if name in stations}
    return replace(
        layout, numbers=tuple(stations), labels=tuple(labelled), units=units, long=long
    ), notes


def _with_written_codes(layout: Layout) -> Layout:
    """With the codes that were given as text among its options, read as the file's numbers are."""
    options = layout.options
    if not options.written_missing:
        return layout
    codes = []
    for text in options.written_missing:
        # A point is a decimal one, as in a program, unless the file has it between thousands.
        comma = layout.comma and ("," in text or set(layout.grouped) & set(layout.comma))
        codes.append(code_of(text, "," if comma else "."))
    missing = (*(options.missing or ()), *codes)
    return replace(layout, options=replace(options, missing=missing, written_missing=()))


def _known_clock(
    sample: pl.DataFrame, kinds: dict[str, str], options: Options, like: Layout
) -> Clock | None:
    """The earlier file's time columns, if it has them, whatever other times stand beside them."""
    if options.time is not None or like.clock is None:
        return None
    found = words.match_names(like.clock.parts.values(), sample.columns)
    if len(found) < len(like.clock.parts):
        return None
    parts = {role: found[name] for role, name in like.clock.parts.items()}
    if parts.get("stamp") not in kinds:
        clock = replace(like.clock, parts=parts)
        readable = to_times(sample, clock, options).null_count() < sample.height
        return clock if readable else None
    usual = None if like.options.time else find_clock(sample, kinds, options)
    if usual and parts["stamp"] in usual.parts.values():
        return usual
    if kinds[parts["stamp"]] == "clock" and not like.options.time:  # here it has no date
        return usual
    return find_clock(sample, kinds, replace(options, time=tuple(parts.values())))


def _is_blank(column: pl.Series) -> bool:
    return not (column.str.strip_chars() != "").any()


def _can_be_numbers(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean, pl.Null)


def _label_reasons(
    columns: list[pl.Series],
    parsed: dict[str, pl.Series],
    kinds: dict[str, str],
    raw: Raw,
    clock: Clock | None,
) -> dict[str, str]:
    reasons = {}
    for column in columns:
        name = column.name
        if name not in parsed:
            reasons[name] = "a time" if name in kinds else roles.TEXT
        elif why := roles.why_label(column, parsed[name], first=name == next(iter(parsed))):
            reasons[name] = why
    reasons |= dict.fromkeys(roles.paired_flags(list(parsed.values())), "a flag")
    if (
        clock and "stamp" not in clock.parts
    ):  # loggers repeat the time as a day number or decimal hour
        time = to_times(raw.sample, clock, Options()).dt
        for twin in (time.ordinal_day(), time.hour() + time.minute() / 60):
            reasons |= {
                name: "a time"
                for name, c in parsed.items()
                if name in raw.unnamed
                and ((c - twin).abs() < 0.01).all()
                and c.count()
                and name not in reasons
            }
    return reasons


def _long_form(
    time: pl.Series, labels: pl.DataFrame, values: pl.DataFrame, options: Options, like: Layout
) -> tuple[Long | None, list[str]]:
    """How to pivot the file, if it is long, and its columns of readings.

    It has the form of the earlier file, even if it lacks some of that one's readings.
    """
    keys, qualified = options.key, False
    known = words.match_names(like.numbers, values.columns)
    if keys is None and like.long and known:
        found = words.match_names(like.long.keys, [*labels.columns, *values.columns])
        if len(found) == len(like.long.keys):
            keys = tuple(found.values())
            qualified = like.long.qualified or (
                len(known) == 1 and not options.value and holds_several_quantities(like.numbers)
            )
            options = replace(options, value=options.value or tuple(known.values()))
    if keys is None and known and not like.long and 2 * len(known) >= len(like.numbers):
        return None, values.columns
    form = find_long(time, labels, values[list(options.value or values.columns)], keys)
    if not form:
        return None, values.columns
    return replace(form[0], qualified=qualified), list(options.value or form[1])


def _clock_notes(clock: Clock, reason: str, options: Options) -> list[str]:
    note = f"Time comes from {words.names(clock.parts.values())}"
    if clock.unit in EPOCH_UNITS:
        note += f", in {clock.unit} since 1970 UTC"
    elif clock.unit == "serial":
        note += ", as spreadsheet day numbers"
    elif reason and clock.order:
        note += f", {ORDER_WORDS[clock.order]} ({reason})"
    if clock.swapped:
        note += "; dates whose day and month a spreadsheet had swapped were put right"
    if clock.zoned or options.timezone:
        note += f"; times are shown in {options.timezone or 'UTC'}"
    return [note + "."]


def _label_notes(reasons: dict[str, str]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for name, why in reasons.items():
        groups.setdefault(why, []).append(name)
    return [
        f"Kept as labels, not stations ({why}): {words.names(names)}."
        for why, names in groups.items()
    ]
