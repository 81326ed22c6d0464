"""Pairs each confirmation with each remedy that it could mean, and decides which pairs hold."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import log
from typing import NamedTuple

from miner.extract.fixes import features, plain
from miner.extract.fixes.conversation import Conversation, Turn
from miner.extract.fixes.cues import GENERAL
from miner.extract.fixes.model import Classifier, Model
from miner.extract.fixes.remedies import Remedy
from miner.extract.fixes.verdicts import find_confirmations

_NEAR = 8  # posts on each side, so that a very long thread stays cheap
# A remedy may be so usual for an error that a faint word would seem to confirm it. The word must stand by itself.
_LEAST_VERDICT = 0.5
_LONG = 20  # posts. Such threads drift to other problems, which are solved in the same words.
_IN_LONG_THREADS = 1.8
_OBVIOUS = 0.5  # the least confidence in a plain answer to a plain remedy
_CLEARLY_STATED = 0.4

_Remedies = Sequence[Sequence[Remedy]]  # by turn


class Claim(NamedTuple):
    """That `witness` says that `remedy` worked."""

    witness: Turn
    remedy: Remedy
    said: float
    meant: float

    @property
    def chance(self) -> float:
        """A first guess, as if the three steps were independent."""
        return self.said * self.meant * self.remedy.stated


def find_claims(conversation: Conversation, classifiers: Mapping[str, Classifier], remedies: _Remedies) -> list[Claim]:
    return [
        Claim(witness, remedy, said, meant)
        for witness, target, said, meant in find_confirmations(conversation, classifiers)
        if witness.topic == target.topic or witness.stranger or plain.names(witness, target)
        for remedy in remedies[target.number]
        if not plain.is_aside(target, remedy.kind) or remedy.kind in witness.stated
        if not (plain.tried_in_vain(target, remedy.kind) or plain.tried_in_vain(witness, remedy.kind))
    ]


def claim_rows(claims: Sequence[Claim], remedies: _Remedies) -> list[list[float]]:
    by_witness = _by_witness(claims)
    return [_row(claim, by_witness, remedies) for claim in claims]


def upheld(claims: Sequence[Claim], remedies: _Remedies, model: Model) -> dict[int, list[tuple[Remedy, float]]]:
    """By the witness's post: what it confirms, each kind once, with the confidence."""
    chances = model.classifiers["worked"].chances(claim_rows(claims, remedies))
    least = model.least_confidence * (_IN_LONG_THREADS if len(remedies) > _LONG else 1)
    obvious = [_is_obvious(claim) for claim in claims]
    chances = [max(chance, _OBVIOUS * sure) for chance, sure in zip(chances, obvious, strict=True)]
    found: dict[int, list[tuple[Remedy, float]]] = defaultdict(list)
    for place in sorted(range(len(claims)), key=lambda place: -chances[place]):
        (witness, remedy, said, meant), chance = claims[place], chances[place]
        kept = found[witness.number]
        if any(remedy.turn is other.turn for other, _ in kept):
            holds = chance >= (_OBVIOUS if plain.is_guess(remedy.turn, remedy.kind) else least)
        else:
            # One "that worked" is about one post. A remedy from a second must be named again.
            belongs = not kept or remedy.kind in witness.stated
            holds = belongs and chance >= least and (obvious[place] or said * meant >= _LEAST_VERDICT)
        if holds and all(remedy.kind != other.kind for other, _ in kept):
            kept.append((remedy, chance))
    return {number: _without_means(kept) for number, kept in found.items() if kept}


def _without_means(kept: list[tuple[Remedy, float]]) -> list[tuple[Remedy, float]]:
    """Beside "build for the GPU", "with the right settings" is no second remedy. Nor is the reboot after a change."""

    def is_means(remedy: Remedy) -> bool:
        others = {other.kind for other, _ in kept if other.turn is remedy.turn} - {"restart"}
        return bool(others) if remedy.kind == "restart" else remedy.kind in GENERAL and not others <= GENERAL

    return [(remedy, chance) for remedy, chance in kept if chance >= _OBVIOUS or not is_means(remedy)]


def _is_obvious(claim: Claim) -> bool:
    """A plain "that worked" in answer to a post with one remedy."""
    witness, target = claim.witness, claim.remedy.turn
    answers = (
        plain.names(witness, target) if witness.addressed or witness.quoted else target.number == witness.number - 1
    )
    single = target.stated == {claim.remedy.kind} and claim.remedy.stated >= _CLEARLY_STATED
    return answers and single and target.number > 0 and not witness.stated and plain.confirms(witness)


def _by_witness(claims: Iterable[Claim]) -> dict[int, list[Claim]]:
    found = defaultdict(list)
    for claim in claims:
        found[claim.witness.number].append(claim)
    return dict(found)


def _row(claim: Claim, by_witness: Mapping[int, list[Claim]], remedies: _Remedies) -> list[float]:
    witness, remedy, said, meant = claim
    number, kind = witness.number, remedy.kind
    own = by_witness[number]
    others = [
        c for near in range(number - _NEAR, number + _NEAR + 1) if near != number for c in by_witness.get(near, ())
    ]
    since = [later for turn in remedies[max(remedy.turn.number + 1, number - _NEAR) : number + 5] for later in turn]
    echoes = () if witness is remedy.turn else remedies[number]
    return [
        *remedy.row,
        *features.echo_row(remedy.turn, kind, witness),
        *(log(chance / (1 - chance)) for chance in (said, meant, remedy.stated, remedy.failed, claim.chance)),
        log(meant / max(other.meant for other in own)),
        log(remedy.stated / max(other.stated for other in remedies[remedy.turn.number])),
        log(claim.chance / max(other.chance for other in own)),
        max((other.chance for other in others if other.remedy.kind == kind), default=0),
        max((other.chance for other in others if other.remedy.kind != kind), default=0),
        max((c.said for c in others if c.witness.number > number and c.witness.who == witness.who), default=0),
        max((echo.stated * echo.failed for echo in echoes if echo.kind == kind), default=0),
        max((echo.stated * (1 - echo.failed) for echo in echoes if echo.kind != kind), default=0),
        max((later.stated * later.failed for later in since if later.kind == kind), default=0),
    ]
