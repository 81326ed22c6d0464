"""Takes a raw line out of its wrappers: colours, progress bars, prefixes, JSON and markup."""

import html
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec

from miner.engine import Pattern
from miner.knowledge import load

# Patterns only ever see this much at once, which bounds their cost on any input.
WINDOW = 2000
_OVERLAP = 300
_MOST_WRAPPERS = 12
_JSON_DEPTH = 3

_GROUPS = "${markup}\0${level}\0${rank}\0${host}\0${source}\0"  # plain text has no NUL
_ANSI = Pattern(r"(?:\x1b|\^\[|\x{fffd}|\\u001b|\\033)\[[0-9;?]{0,20}[A-Za-z]|\[[0-9;]{1,9}m")
_PROGRESS_BAR = re.compile(r"^.{0,120}?\d%\|[^|]{0,200}\|[^\[]{0,40}\[[^\]]{0,200}\]")
_ENTITY = re.compile(r"&(?:quot|amp|lt|gt|nbsp|#\d{2,4}|#x[0-9a-fA-F]{2,4});")
_CLOSING = re.compile(r"(?:`{1,3}|\*\*|</(?:pre|code|p|b|li)>|<br ?/?>){1,4}$")
_TYPOGRAPHY = str.maketrans("\u00a0\u2018\u2019\u201c\u201d\t\uff1a", " ''\"\" :", "\x00\x08\ufeff\u200b")
_ODD = re.compile(f"[{''.join(map(chr, _TYPOGRAPHY))}]")


class Message(NamedTuple):
    text: str
    level: str | None = None  # the first letter of the log level
    rank: int | None = None
    host: str | None = None
    logged: bool = False  # it had a logger's prefix
    source: str = ""  # the file or logger that wrote it


@cache
def _wrapper() -> Pattern:
    markup, *prefixes = load("lines")["wrappers"]
    return Pattern(rf"(?J)\A(?:(?P<markup>{markup})|{'|'.join(prefixes)}) *")


def plain(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = _typed(text)
    if "[" in text:
        text = _ANSI.sub("", text)
    if "&" in text:
        text = _typed(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    return text.strip()


def _typed(text: str) -> str:
    return _ODD.sub(lambda odd: odd[0].translate(_TYPOGRAPHY), text)


def unwrap(raw: str) -> Iterator[Message]:
    """The messages in one line. There are several behind carriage returns or inside a JSON record."""
    for segment in raw.split("\r"):
        message = _stripped(Message(plain(segment)))
        record = _json_record(message.text)
        for inner in _json_messages(record, message) if record else [message]:
            if len(inner.text) <= WINDOW:
                yield inner
            else:
                starts = range(0, len(inner.text) - _OVERLAP, WINDOW - _OVERLAP)
                yield from (inner._replace(text=inner.text[start : start + WINDOW]) for start in starts)


def first_message(raw: str) -> Message:
    """Of the start of a line, for a look at who wrote it. A JSON record may hold none."""
    return next(unwrap(raw[:1000]), Message("", logged=True))


def _stripped(message: Message) -> Message:
    text, level, rank, host, logged, source = message
    if "%|" in text:
        text = _PROGRESS_BAR.sub("", text).lstrip()
    for _ in range(_MOST_WRAPPERS):
        # One substitution hands over all groups, at a fraction of the cost of asking for each.
        parts = _wrapper().sub(_GROUPS, text[:WINDOW]).split("\0")
        if len(parts) == 1:
            break
        markup, its_level, its_rank, its_host, its_source, rest = parts
        text = rest + text[WINDOW:]
        logged = logged or not markup
        level = its_level[0].upper() if its_level else level
        rank = int(its_rank) if its_rank else rank
        host, source = its_host or host, its_source or source
    if text.endswith(("`", "*", ">")):
        text = text[:-40] + _CLOSING.sub("", text[-40:])
    return Message(text, level, rank, host, logged, source)


def _json_record(text: str) -> dict[str, Any] | None:
    if not (text.startswith('{"') and text.endswith("}")):
        return None
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.MsgspecError, RecursionError, UnicodeError):
        return None


def _json_messages(record: dict[str, Any], outer: Message, depth: int = 1) -> Iterator[Message]:
    keys = load("lines")
    fields = {key.lower(): value for key, value in record.items()}

    def first(names: list[str]) -> str | None:
        return next((fields[name] for name in names if fields.get(name) and isinstance(fields[name], str)), None)

    level, rank = first(keys["json_level"]), fields.get("rank")
    outer = Message(
        "",
        level[0].upper() if level else outer.level,
        rank if isinstance(rank, int) and 0 <= rank < 2**31 else outer.rank,
        first(keys["json_host"]) or outer.host,
        True,
    )
    for key, value in fields.items():
        if key in keys["json_text"] and isinstance(value, str):
            yield from (_stripped(outer._replace(text=plain(line))) for line in value.splitlines())
        elif key in keys["json_text"] and isinstance(value, dict) and depth < _JSON_DEPTH:
            yield from _json_messages(value, outer, depth + 1)
