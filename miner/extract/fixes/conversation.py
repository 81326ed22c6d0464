"""A thread as turns: who speaks, to whom, about which error, and with which cues."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from miner.engine import Pattern
from miner.extract.findings import Error
from miner.extract.fixes.cues import Marked, mark
from miner.extract.fixes.sentences import sentences_of
from miner.extract.quotes import line_key, own_texts
from miner.sources.document import Post, Thread

_MAINTAINERS = frozenset(["OWNER", "MEMBER", "COLLABORATOR"])
_MENTION = Pattern(r"(?<![\w.])@([\w-]{1,40})|\b(?i:hi|hello|dear|thanks|thank you),? ([\w-]{3,40})")
_NAMED = re.compile(r"[a-z0-9-]+")
_MOST_MENTIONS = 5
_SHORTEST_QUOTE = 15


@dataclass(slots=True)
class Turn:
    number: int
    post: Post
    who: str  # the author; a name of its own for each post that has none
    sentences: list[Marked]
    cues: set[str]
    reporter: bool
    maintainer: bool
    stated: set[str]  # kinds of remedy
    touched: set[str]  # those, and the ones whose subject comes up
    previous: int | None = None  # this person's turn before
    following: int | None = None
    addressed: list[str] = field(default_factory=list)  # the people whom it names or replies to
    quoted: set[int] = field(default_factory=set)
    pasted: bool = False  # it shows the primary error
    sufferer: bool = False  # this person has had a problem, here or before
    adviser: bool = False  # this person has told others what to try, before this turn
    stranger: bool = False  # this person came with an error of their own
    topic: str = ""  # the error that was under discussion when it began
    shown: str = ""  # another error that it brings up, else the topic
    # The text models' logits by head: for each sentence, and the highest of them.
    by_sentence: list[list[float]] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    # What features.py has worked out, and needs again.
    places: dict[str, list[int]] = field(default_factory=dict)
    rare_words: set[str] | None = None


@dataclass(slots=True)
class Conversation:
    turns: list[Turn]
    primary: str
    closed: bool
    by_person: dict[str, list[int]]


def conversation_of(thread: Thread, errors: Sequence[Error]) -> Conversation:
    turns: list[Turn] = []
    by_person: dict[str, list[int]] = defaultdict(list)
    for number, (post, text) in enumerate(zip(thread.posts, own_texts(thread.posts), strict=True)):
        who = (post.author or f"post {number}").lower()
        sentences = [mark(sentence, reply=number > 0) for sentence in sentences_of(text)]
        cues = {cue for sentence in sentences for cue in sentence.cues}
        stated = {kind for sentence in sentences for kind in sentence.does | sentence.shows}
        touched = stated.union(*(sentence.about for sentence in sentences))
        reporter = not turns or who == turns[0].who
        turn = Turn(number, post, who, sentences, cues, reporter, _maintains(post), stated, touched)
        if earlier := by_person[who]:
            last = turns[earlier[-1]]
            turn.previous, last.following = last.number, number
            turn.adviser = last.adviser or {"advises", "yours"} <= last.cues
        if number:
            names = [post.reply_to or "", *(found[1] or found[2] for found in _MENTION.matches(text[:5000]))]
            named = dict.fromkeys(name.lower() for name in names)
            turn.addressed = [name for name in named if name != who and name in by_person][:_MOST_MENTIONS]
        earlier.append(number)
        turns.append(turn)
    _find_quoted(turns)
    first = next((error for error in errors if error.primary), None) or next((e for e in errors if e.gpu), None)
    conversation = Conversation(
        turns, first.identity if first else "", (thread.state or "").upper() == "CLOSED", by_person
    )
    _follow_topics(conversation, errors, first)
    for turn in turns:
        _add_setting(turn)
    return conversation


def _add_setting(turn: Turn) -> None:
    """The same words mean one thing in a report and another in a reply, and more for one error than for another."""
    role = "opening" if not turn.number else "reporter" if turn.reporter else "sufferer" if turn.sufferer else "other"
    words = turn.topic.split("-") if _NAMED.fullmatch(turn.topic) else ["unnamed"]
    setting = [f"[by {role}]", *(f"[error {word}]" for word in words), f"[of {len(turn.sentences).bit_length()}]"]
    for sentence in turn.sentences:
        sentence.terms += setting
        sentence.terms += [f"{role} [{cue}]" for cue in sentence.cues]
    for earlier, later in pairwise(turn.sentences):
        earlier.terms += [f"[before {cue}]" for cue in later.cues | later.about | later.does]
        later.terms += [f"[after {cue}]" for cue in earlier.cues | earlier.about | earlier.does]
    if turn.sentences:
        turn.sentences[0].terms.append("[first]")
        turn.sentences[-1].terms.append("[last]")


def _maintains(post: Post) -> bool:
    return (post.association or "").upper() in _MAINTAINERS


def _find_quoted(turns: list[Turn]) -> None:
    if not any(">" in turn.post.text for turn in turns[1:]):
        return
    written: dict[str, int] = {}
    for turn in turns:
        for line in turn.post.text.split("\n", 200)[:200]:
            if not line.startswith(">"):
                written.setdefault(line.strip()[:40], turn.number)
            elif len(key := line_key(line)[:40]) >= _SHORTEST_QUOTE and written.get(key, turn.number) < turn.number:
                turn.quoted.add(written[key])


def _is_failure(error: Error, turn: Turn) -> bool:
    """In a sentence, the name of an error may be a mere mention."""
    complained = error.gpu and "mine" in turn.cues and not turn.cues.isdisjoint(("failed", "broken", "moves_on"))
    return error.role == "root" and error.level == "cause" and (complained or not error.prose)


def _follow_topics(conversation: Conversation, errors: Sequence[Error], first: Error | None) -> None:
    """A person talks about the last error that they showed. Someone with none talks about that of whom they answer."""
    by_post: dict[int, list[Error]] = defaultdict(list)
    for error in errors:
        by_post[error.post].append(error)
    # What came with the primary error is the same failure, whichever of its lines someone else pastes.
    same = (
        {error.identity for error in by_post[first.post] if error.gpu and error.role != "harmless"} if first else set()
    )
    same.add(conversation.primary)
    current: dict[str, str] = {}
    for turn in conversation.turns:
        found = by_post[turn.number]
        turn.pasted = any(error.identity in same for error in found)
        other = next((e.identity for e in found if _is_failure(e, turn)), None)
        if turn.pasted or not first or turn.number <= first.post:
            other = None
        if turn.who in current and not turn.pasted:
            turn.topic = current[turn.who]
        elif turn.pasted:
            turn.topic = conversation.primary
        else:
            answered = next((name for name in turn.addressed if name in current), None)
            last = conversation.turns[turn.number - 1].who
            turn.topic = other or current.get(answered or last, conversation.primary)
        turn.shown = other or turn.topic
        was_stranger = turn.previous is not None and conversation.turns[turn.previous].stranger
        turn.stranger = not turn.pasted and (was_stranger or bool(other and turn.who not in current))
        if turn.reporter or turn.pasted or other or "me_too" in turn.cues:
            current[turn.who] = turn.shown
        turn.sufferer = turn.who in current
