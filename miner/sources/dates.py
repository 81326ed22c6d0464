"""Dates as the sources spell them, to UTC. A date with no zone is taken as UTC."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from itertools import islice

from miner.engine import Pattern

_MONTHS = "january february march april may june july august september october november december".split()
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6}
_ZONES |= {"pst": -8, "pdt": -7, "cet": 1, "cest": 2, "bst": 1, "jst": 9, "kst": 9}
_CLOCK = re.compile(
    r"(?:(?<=\d)t|\b)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\b\.?)? ?"
    rf"(?:({'|'.join(_ZONES)})\b)? ?(?:([+-])(\d\d?):?(\d\d)?\b)?"
)
_FILLER = re.compile(r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|on|of|the)\b|(?<=\d)(?:st|nd|rd|th)\b|\(.*\)")
_NUMERIC = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-]\d\d(?:\d\d)?\b")
_EPOCH = re.compile(r"(?:\d{9,10}|\d{12,13}|\d{15,16})(?:\.\d+)?")
_SPREADSHEET_DAYS = re.compile(r"[3-5]\d{4}(?:[.,]\d+)?")
_LONGEST = 80

_HEAD = 1 << 16  # bytes
# A time that has a year beside it
_TIME = Pattern(r":\d\d:\d\d(?:(?<=20\d\d.{15})|(?<=20\d{6}.{9})|(?=.{1,6}20\d\d))", ascii_only=True, fixed_start=True)
_STAMP = re.compile(
    r"20\d\d[-/][01]\d[-/][0-3]\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|(?<=[IWEF])20\d{6} \d\d:\d\d:\d\d"  # glog
    r"|[A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d(?: [A-Z]{3,4})? 20\d\d"  # date, dmesg -T, nvidia-smi
)
_JOURNAL_STAMP = Pattern(r'__REALTIME_TIMESTAMP" ?: ?"(\d{16})"', ascii_only=True, fixed_start=True)
_STAMP_COLUMN = 60  # further right, a date is part of the message, such as the day of a build


def parse_date(value: object, day_first: bool | None = None) -> datetime | None:
    """None for what is no date, and for 01/02/2024 unless `day_first` says how to read it."""
    if isinstance(value, str) and len(value) == 20 and value.startswith("20") and value[-1] == "Z":
        try:
            return datetime.fromisoformat(value)  # as nearly every API writes it
        except ValueError:
            pass
    try:
        if isinstance(value, str | int | float):
            moment = _parsed(str(value).strip(), day_first)
        elif isinstance(value, date):
            moment = datetime.fromisoformat(value.isoformat())
        else:
            return None
        if moment is None or not 1970 <= moment.year < 2200:  # Go writes the year 1 for "never"
            return None
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def is_ambiguous(text: str) -> bool:
    return parse_date(text) is None and parse_date(text, day_first=True) is not None


def is_day_first(values: Iterable[object]) -> bool | None:
    """How a column writes dates such as 01/02/2024, where some of its values show it."""
    matches = (_NUMERIC.match(value) for value in values if isinstance(value, str))
    orders = {int(match[1]) > 12 for match in matches if match and max(int(match[1]), int(match[2])) > 12}
    return orders.pop() if len(orders) == 1 else None


def _parsed(text: str, day_first: bool | None) -> datetime | None:
    if len(text) > _LONGEST:
        return None
    if "-" not in text:
        if _EPOCH.fullmatch(text):
            digits = len(text.partition(".")[0])
            return datetime.fromtimestamp(float(text) / (1 if digits < 12 else 1e3 if digits < 15 else 1e6), UTC)
        if _SPREADSHEET_DAYS.fullmatch(text):
            return datetime(1899, 12, 30) + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled(" ".join(text.lower().split()), day_first)


def _spelled(text: str, day_first: bool | None) -> datetime | None:
    clock = _CLOCK.search(text)
    day = _day(_FILLER.sub(" ", f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text), day_first)
    if not day or not clock:
        return day
    hour, minute, second, fraction, half, zone, sign, hours, minutes = clock.groups("")
    moment = day.replace(
        hour=int(hour) % 12 + 12 * (half == "p") if half else int(hour),
        minute=int(minute),
        second=int(second or 0),
        microsecond=int(fraction[:6].ljust(6, "0")),
    )
    if sign:
        return moment - int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0))
    return moment - timedelta(hours=_ZONES.get(zone, 0))


def _day(text: str, day_first: bool | None) -> datetime | None:
    numbers = re.findall(r"\d+", text)
    words = re.findall(r"[a-z]{3,}", text)
    months = [number for word in words for number, name in enumerate(_MONTHS, 1) if name.startswith(word)]
    if months and len(numbers) == 2:
        month = months[0]
        year, day = map(int, numbers if len(numbers[0]) == 4 else reversed(numbers))
    elif words or len(numbers) != 3:
        return None
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        day, month, year = map(int, numbers)
        if month > 12 or (day <= 12 and day_first is False and "." not in text):
            day, month = month, day
        elif day <= 12 and day != month and day_first is None and "." not in text:
            return None
    return datetime(year if year > 99 else year + (2000 if year < 70 else 1900), month, day)


def first_date(content: bytes) -> datetime | None:
    """A log is dated by its own first timestamp, never by the file, so that a copy has the same date."""
    log = content[:_HEAD].decode(errors="ignore")
    if log.startswith("{") and (journal := _JOURNAL_STAMP.search(log)):
        return parse_date(journal[1])
    for time in islice(_TIME.each(log), 200):
        start, end = time.span()
        line = log.rfind("\n", 0, start) + 1
        if start - line <= _STAMP_COLUMN or log.startswith("{", line):
            stamp = _STAMP.search(log, max(line, start - 14), end + 18)
            if stamp and (moment := parse_date(stamp[0])):
                return moment
    return None
