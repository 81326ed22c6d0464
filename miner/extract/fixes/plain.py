"""What a turn says in so many words. These rules bound the classifiers, whatever labels they were trained on."""

from miner.extract.fixes import features
from miner.extract.fixes.conversation import Turn
from miner.extract.fixes.features import RUNS, SUCCESS

SURE = 0.85  # the chance given to a plain statement
_EXPLAINS = frozenset(["agrees", "answer", "cause"])
_CHOSEN = SUCCESS | {"answer", "did", "advises", "tried"}
_DOUBT = frozenset(["failed", "broken", "retracts", "moves_on", "formerly", "elsewhere", "interim"])
_ACTED = frozenset(["did", "tried"])
_LEARNED_CONFIRMATION = -2.5  # a text score; the lexicon cannot list every way to say it
_FIRST_HAND = frozenset(["mine", "for_me", "agrees"])
_BRIEF = 4  # sentences


def may_confirm(turn: Turn) -> bool:
    """Thanks, closing and plans confirm nothing, whatever their place in the thread suggests."""
    if _is_bystander(turn):
        return False
    # Who arrives with the error and asks for help tells what does run only to narrow the fault down.
    asking = turn.number > 0 and turn.previous is None and "asks" in turn.cues
    for sentence in reversed(turn.sentences):
        cues = sentence.cues
        if "retracts" in cues or (
            turn.number and {"contrast", "failed"} <= cues and cues.isdisjoint(RUNS | {"moves_on"})
        ):
            return False  # bad news below the good
        if cues & SUCCESS or (not asking and (cues & RUNS or (turn.sufferer and cues & _EXPLAINS))):
            return True
    return not asking and turn.scores[features.CONFIRMS] > _LEARNED_CONFIRMATION


def _is_bystander(turn: Turn) -> bool:
    """Who never had the error, and closes the thread or advises in it, only reports what others found."""
    helps = turn.adviser or "closes" in turn.cues
    first_hand = any(s.cues & RUNS and s.cues & _FIRST_HAND for s in turn.sentences) or "did" in turn.cues
    return helps and not (turn.sufferer or first_hand)


def confirms(turn: Turn) -> bool:
    """As in "@name thanks, that solved my problem"."""
    grateful = any(s.cues & SUCCESS and ("thanks" in turn.cues or "for_me" in s.cues) for s in turn.sentences)
    return grateful and turn.number > 0 and len(turn.sentences) <= _BRIEF and turn.cues.isdisjoint(_DOUBT)


def refutes(turn: Turn) -> bool:
    """As in "@name I still get the error", or a bare "still failing"."""
    if "failed" not in turn.cues or not turn.cues.isdisjoint(RUNS):
        return False
    brief = len(turn.sentences) <= 2
    if turn.addressed or turn.quoted:
        return brief or any({"failed", "mine"} <= sentence.cues for sentence in turn.sentences)
    return brief and turn.sufferer


def names(witness: Turn, target: Turn) -> bool:
    return target.who in witness.addressed or target.number in witness.quoted


def has_tried(witness: Turn, target: Turn) -> bool:
    """Whether a failure is said of the target's advice. "Still broken in 2.1" may just follow it by chance."""
    answers = target.number == witness.number - 1 or witness.who in target.addressed
    return answers or names(witness, target) or bool(witness.cues & _ACTED or witness.touched & target.touched)


def is_aside(turn: Turn, kind: str) -> bool:
    """A subject that merely comes up beside an unmistakable remedy, or the restart that goes with one."""
    return (kind not in turn.stated or kind == "restart") and any(sentence.sure for sentence in turn.sentences)


def is_guess(turn: Turn, kind: str) -> bool:
    """As in "I thought it was maybe the CUDA version"."""
    said = (turn.sentences[place].cues for place in features.places_of(turn, kind))
    return all("unreal" in cues and cues.isdisjoint(RUNS | _ACTED | {"advises"}) for cues in said)


def retracts(turn: Turn) -> bool:
    """Whether the turn takes back a success that its author reported before."""
    failing = "retracts" in turn.cues or (turn.pasted and "failed" in turn.cues)
    return failing and turn.shown == turn.topic


def praises(turn: Turn, kind: str) -> bool:
    return kind in turn.touched and any(turn.sentences[place].cues & RUNS for place in features.places_of(turn, kind))


def tried_in_vain(turn: Turn, kind: str) -> bool:
    """As in "a smaller batch did not help", or "I rebooted, but it still fails"."""
    if kind not in turn.stated or praises(turn, kind):
        return False
    for place in features.places_of(turn, kind):
        cues = turn.sentences[place].cues
        following = turn.sentences[place + 1].cues if place + 1 < len(turn.sentences) else set()
        if "failed" in cues and "yours" not in cues:
            return True
        if cues & _ACTED and any("failed" in said and said.isdisjoint(RUNS) for said in (following, turn.cues)):
            return True
    return False


def describes_the_bug(turn: Turn, kind: str) -> bool:
    """That the program runs on the CPU is part of a report, unless the writer presents it as their way out."""
    if kind != "use-cpu" or not (turn.number == 0 or turn.pasted):
        return False
    return all(turn.sentences[place].cues.isdisjoint(_CHOSEN) for place in features.places_of(turn, kind))
