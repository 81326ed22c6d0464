"""Splits a sentence into words, and replaces those that vary without end (links, versions, names) by their type."""

import re

from miner.engine import Pattern

# A word may hold dots and dashes, as in `tf-nightly` and `train.py`. Chinese is cut up later, by the lexicon.
_WORD = re.compile(
    r" ?([a-z]{1,60}+(?= )"  # most words, quickly
    r"|https?://[^\s)>\]]{1,300}|[@#][\w-]{1,40}|\.?-{0,2}[a-z0-9_](?:[a-z0-9_+']|[.-](?=[a-z0-9_])){0,60}(?:\(|=(?!=))?"
    r"|[\u4e00-\u9fff]{1,200}|[?:,])",
    re.A | re.I,
)
_GLUED = Pattern(r"(?i)\b(cuda|cudnn|rocm|pytorch|torch|tensorflow|tf|python|ubuntu|nccl)[-_v]?(?=\d)")
_DIGIT = re.compile(r"\d")
_TYPES = re.compile(
    r"(?P<pull>https?://.*/(?:pull|commit|merge_requests)/.*)"
    r"|(?P<ref>#\d+|https?://.*/(?:issues|discussions)/\d.*)"
    r"|(?P<url>https?://.*)"
    r"|(?P<at>@.*)"
    r"|(?P<version>v?\d+(?:\.[\dx]+)+[\w+.-]*)"
    r"|(?P<n>-?\d+)"
    r"|(?P<size>\d+(?:gb?|gib|mb))"
    r"|(?P<commit>(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40})"
    r"|(?P<arch>(?:sm_|compute_|gfx)\d\w+)"
    r"|(?P<ngl>-?-(?:ngl|n-gpu-layers))"
    r"|(?P<flag>--?[a-z].*)"
    r"|(?P<file>.*\.(?:py|cpp|cu|cc|h|hpp|sh|cuh|lua))"
    r"|(?P<library>.*\.(?:dll|so)(?:\.[\d.]+)?)"
    r"|(?P<transfer>.*\.(?:cuda|cpu|to|contiguous|detach|long|float)\()"
    r"|(?P<call>.*[._].*\()"
    r"|(?P<setting>.*=)"
)
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+=")
# These have kinds of their own, or are set to find a fault and not to mend it.
_NOT_A_VARIABLE = re.compile(r"VISIBLE_DEV|PATH|HOME|GROWTH|ALLOC|ARCH|TARGETS|BATCH|LAUNCH_BLOCKING|DEBUG|LOG|TRACE")


def split(text: str) -> list[str]:
    return _WORD.findall(_GLUED.sub("$1 ", text) if _DIGIT.search(text) else text)


def forms(word: str) -> tuple[str, str]:
    """The word in lower case, and its type; the word again where it has none."""
    lower = word.lower()
    plain = lower.rstrip("(='").lstrip(".")
    if word.isalpha():
        return plain, plain
    if _VARIABLE.fullmatch(word) and not _NOT_A_VARIABLE.search(word):
        return plain, "<variable>"
    typed = _TYPES.fullmatch(lower)
    if typed and typed.lastgroup in ("pull", "ref", "url", "at"):
        plain = ""  # words inside a link or a name say nothing
    return plain, f"<{typed.lastgroup}>" if typed else plain
