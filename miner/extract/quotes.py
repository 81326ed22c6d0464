"""Blanks out what a post repeats from others, so that each claim counts once and for its author."""

import re
from collections.abc import Iterator, Sequence

from miner.engine import Pattern
from miner.extract.prose import is_personal
from miner.sources.document import Post

_EMAIL_TAIL = Pattern(
    r"(?m)^[> ]{0,8}(?:On [^\n]{0,200}\d[^\n]{0,200}(?:\n[^\n]{0,200})?wrote:"
    r"|-{2,} ?(?:Original Message|原始邮件|回复的原邮件) ?-{2,}"
    r"|From: [^\n]{1,200}\n(?:Sent|Date): |发件人[:：]"
    r"|(?:Le|Am|El|在) ?[^\n]{0,120}\d[^\n]{0,120}(?:écrit|schrieb|escribió|写道)"
    r"|You are receiving this because|Reply to this email directly)"
)
_HTML_COMMENT = re.compile(r"<!--[^<]{0,3000}?-->")
_BOT = Pattern(r"(?i)\[bot\]$|[-_]bot$|^app/.|^(?:github-actions|stale|dependabot|codecov|googlebot|CLAassistant)$")
_BOT_TEXT = Pattern(
    r"(?i)automatically (?:marked|closed)|marked as stale|issue is stale|closed (?:because|due to).{0,30}inactiv"
)
_SHORTEST_QUOTE = 25


def is_bot(post: Post) -> bool:
    return bool(_BOT.search(post.author or "") or _BOT_TEXT.search(post.text[:300]))


def line_key(line: str) -> str:
    return line.lstrip("> \t").rstrip()


def own_texts(posts: Sequence[Post]) -> list[str]:
    """Each post's text with quotes, e-mail tails, template comments and bots blanked. Line numbers stay."""
    first_seen: dict[str, int] = {}
    texts = []
    for number, post in enumerate(posts):
        text = post.text
        if "<!--" in text:
            text = _HTML_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
        if number and is_bot(post):
            text = ""
        elif number and (tail := _EMAIL_TAIL.search(text)):
            text = text[: tail.start()]
        if len(posts) == 1:
            return [text]
        lines = text.split("\n")
        keys = [line.lstrip("> \t").rstrip() for line in lines]  # line_key, without a call for each
        if not first_seen.keys().isdisjoint(keys):
            text = "\n".join(_unquoted(lines, keys, first_seen, posts, number))
        if number + 1 < len(posts):
            first_seen.update({key: number for key in keys if key and key not in first_seen})
        texts.append(text)
    return texts


def _unquoted(
    lines: list[str], keys: list[str], first_seen: dict[str, int], posts: Sequence[Post], number: int
) -> Iterator[str]:
    quoting = None  # the post that an unmarked run of lines repeats
    for line, key in zip(lines, keys, strict=True):
        source = first_seen.get(key)
        if source is None:
            quoting = None if key else quoting
        elif len(key) >= _SHORTEST_QUOTE and posts[source].author != posts[number].author and is_personal(key[:300]):
            quoting = source  # a browser copy drops the quote marks
        yield "" if source is not None and (source == quoting or line.lstrip().startswith(">")) else line
