"""What the classifiers see of a turn, of two turns, and of a kind of remedy in a turn."""

from bisect import bisect_left
from math import log1p

from miner.extract.fixes.conversation import Conversation, Turn
from miner.extract.fixes.cues import CUES, GENERAL, KINDS, Marked

# Places in Turn.scores. The kinds follow.
CONFIRMS, REFUTES, REMEDY, FIRST_KIND = range(4)
SILENT = -8.0  # the score of a turn with no sentence
SUCCESS = frozenset(["worked", "gone"])
RUNS = SUCCESS | {"works", "clean"}
_FAILURE = frozenset(["failed", "broken"])
_LOOK_BACK = 8
_LEARNED = -1.0  # a text score that the error and the speaker alone do not reach
_HOPELESS = -5.0  # a text score; leaving out what falls below it saves work
_NEAR = ("worked", "gone", "works", "clean", "failed", "broken", "did", "tried", "advises", "answer", "question")
_OWN = (
    *_NEAR,
    "hoped",
    "will_try",
    "cause",
    "negation",
    "unreal",
    "mine",
    "yours",
    "before",
    "code",
    "formerly",
    "elsewhere",
    "setup",
    "changed",
    "me_too",
)
_OF_BEST = ("worked", "gone", "works", "formerly", "elsewhere", "interim", "unreal", "mine", "yours", "negation", "did")
_OF_TARGET = ("advises", "answer", "question", "code", "pointer", "worked", "failed", "asks", "did", "me_too", "hoped")
_KIND_PLACE = {kind: place for place, kind in enumerate(KINDS, FIRST_KIND)}
_NO_SENTENCE: set[str] = set()


def _names(text: str, **groups: tuple[str, ...]) -> tuple[str, ...]:
    return (*text.split(), *(f"{group} {name}" for group, names in groups.items() for name in names))


_VERDICT = _names(
    """confirms refutes remedy opening reporter maintainer sufferer pasted other_error returning last_of_person last
    closed sentences length posts addresses quotes remedy_before remedy_since remedy_and_success remedy_and_works
    remedy_and_failure success_last failure_last next_confirms next_relieved next_thanks next_closes later_refutes
    later_pasted later_confirms earlier_confirms promised reporter_confirms reporter_succeeds reply_succeeds
    opening_confirms opening_refutes states turns_left final_refutes final_pasted reporter_pasted_later gpu""",
    best=_OF_BEST,
    says=CUES,
)
_TARGET = _names(
    """self distance adjacent opening same_person named names_others quoted quotes_others answers_them since_last
    remedy remedy_lead confirms refutes states shared_kinds shared_words reporter maintainer pasted length own_remedy
    own_states own_length failure self_states self_remedy self_thanks self_named self_alone self_did self_code
    other_states other_thanks other_remedy later_remedies""",
    says=_OF_TARGET,
)
_KIND = _names(
    """does about shows text text_lead remedy sentence_remedy sentence_confirms sentence_refutes near_confirms
    near_refutes confirms refutes opening reporter maintainer sufferer sentences kinds rivals in_thread before after
    next_does next_about memory_error fits_memory opening_does reply_does general general_in_turn
    general_in_sentence sentence_lead text_and_confirms from_verdict after_verdict others_state others_text
    sure sure_reply sure_rival sure_in_turn""",
    own=_OWN,
    near=_NEAR,
    kind=KINDS,
)
_CLAIM = _names(
    """self echo_does echo_about echo_other echo_text witness_reporter witness_confirms witness_succeeds
    witness_stranger odds_confirms odds_meant odds_stated odds_failed odds_all lead_meant lead_stated lead_both
    others_agree others_differ confirms_later echo_failed echo_rival failed_since"""
)
COLUMNS = {
    "confirms": _VERDICT,  # the turn says that a remedy worked
    "refutes": _VERDICT,
    "target": _TARGET,  # this is the turn whose remedy it means
    "stated": _KIND,  # the turn names a remedy of this kind
    "worked": (*_KIND, *_CLAIM),  # all told, the witness says that this remedy worked
    "failed": _KIND,  # the turn itself says that this kind did not help
}
_FOR_MEMORY = frozenset(["reduce-memory", "memory-setting", "free-gpu", "hardware"])


def _length(turn: Turn) -> float:
    return log1p(len(turn.post.text))


def verdict_row(conversation: Conversation, turn: Turn) -> list[float]:
    turns, number, cues = conversation.turns, turn.number, turn.cues
    confirms, refutes, remedy = turn.scores[:FIRST_KIND]
    before = [other for other in turns[max(number - _LOOK_BACK, 1) : number] if other.who != turn.who]
    since = [other for other in before if other.number > (turn.previous or 0)]
    after = turns[number + 1] if number + 1 < len(turns) else None
    reply = after.cues if after and after.who != turn.who else _NO_SENTENCE
    later = turns[turn.following] if turn.following else None
    earlier = turns[turn.previous] if turn.previous is not None else None
    stating = {cue for sentence in turn.sentences if sentence.does or sentence.shows for cue in sentence.cues}
    verdicts = [s.cues for s in turn.sentences if not (s.cues.isdisjoint(RUNS) and s.cues.isdisjoint(_FAILURE))]
    final = verdicts[-1] if verdicts else _NO_SENTENCE
    numbers = conversation.by_person[turn.who]
    theirs = [turns[other] for other in numbers[bisect_left(numbers, number) + 1 :][:_LOOK_BACK]]
    best = turn.sentences[max(range(len(turn.sentences)), key=lambda place: turn.by_sentence[place][CONFIRMS])].cues
    succeeds = not cues.isdisjoint(SUCCESS)
    return [
        *(confirms, refutes, remedy, number == 0, turn.reporter and number > 0, turn.maintainer, turn.sufferer),
        *(turn.pasted and number > 0, turn.shown != turn.topic, earlier is not None, later is None, after is None),
        *(conversation.closed, log1p(len(turn.sentences)), _length(turn), log1p(len(turns))),
        *(bool(turn.addressed), bool(turn.quoted)),
        max((other.scores[REMEDY] for other in before), default=SILENT),
        max((other.scores[REMEDY] for other in since), default=SILENT),
        *(not stating.isdisjoint(group) for group in (SUCCESS, RUNS, _FAILURE)),
        *(not final.isdisjoint(RUNS), not final.isdisjoint(_FAILURE)),
        after.scores[CONFIRMS] if after else SILENT,
        *("relieved" in reply or "praise" in reply, "thanks" in reply, "closes" in reply),
        *(later.scores[REFUTES] if later else SILENT, bool(later and later.pasted)),
        later.scores[CONFIRMS] if later else SILENT,
        earlier.scores[CONFIRMS] if earlier and earlier.number else SILENT,
        bool(earlier and "will_try" in earlier.cues),
        confirms - SILENT if turn.reporter and number else 0,
        *(succeeds and turn.reporter and number > 0, succeeds and number > 0),
        *((0, 0) if number else (confirms - SILENT, refutes - SILENT)),
        bool(turn.stated),
        log1p(len(theirs)),
        max((other.scores[REFUTES] for other in theirs), default=SILENT),
        any(other.pasted for other in theirs),
        any(other.pasted and other.reporter for other in turns[number + 1 : number + 1 + _LOOK_BACK]),
        bool(conversation.primary),
        *map(best.__contains__, _OF_BEST),
        *map(cues.__contains__, CUES),
    ]


def candidates(conversation: Conversation, turn: Turn) -> list[Turn]:
    """The turns whose remedy this one may be speaking of: itself, the last few, and those that it names or quotes."""
    numbers = {*range(max(turn.number - _LOOK_BACK, 0), turn.number + 1), *sorted(turn.quoted)[-3:]}
    for person in turn.addressed:
        theirs = conversation.by_person[person]
        end = bisect_left(theirs, turn.number)
        numbers.update(theirs[max(end - 3, 0) : end])
    found = [other for number in sorted(numbers) if (other := conversation.turns[number]).sentences or other is turn]
    named = [other for other in found if other.who in turn.addressed or other.number in turn.quoted]
    if any(other.number and other.stated for other in named):
        return [*named, turn]  # it says whose remedy it means
    return found


def target_rows(turn: Turn, others: list[Turn], *, failure: bool) -> list[list[float]]:
    own_kinds, own_states, own_words = turn.touched, bool(turn.stated), _rare_words(turn)
    own_remedy, thanks = turn.scores[REMEDY], "thanks" in turn.cues
    strangers = [other for other in others if other.who != turn.who and other.number]
    best = max((other.scores[REMEDY] for other in strangers), default=SILENT)
    rows: list[list[float]] = []
    for other in others:
        itself, named, quoted = other is turn, other.who in turn.addressed, other.number in turn.quoted
        confirms, refutes, remedy = other.scores[:FIRST_KIND]
        own = (own_states, own_remedy - SILENT, thanks, bool(turn.addressed or turn.quoted), not strangers)
        rows.append(
            [
                *(itself, log1p(turn.number - other.number), turn.number - other.number == 1),
                *(other.number == 0 and not itself, other.who == turn.who and not itself),
                *(named, bool(turn.addressed) and not (named or itself)),
                *(quoted, bool(turn.quoted) and not (quoted or itself)),
                *(turn.who in other.addressed, not itself and other.number > (turn.previous or 0)),
                *(remedy, min(remedy - best, 3), confirms, refutes, bool(other.stated)),
                0 if itself else min(len(own_kinds & other.touched), 2),
                0 if itself else log1p(len(own_words & _rare_words(other))),
                *(other.reporter, other.maintainer, other.pasted, _length(other), own_remedy, own_states),
                *(_length(turn), failure),
                *((*own, "did" in turn.cues, "code" in turn.cues) if itself else (0,) * 7),
                *((0, 0, 0) if itself else (own_states, thanks, remedy - SILENT)),
                sum(later.number > other.number and later.scores[REMEDY] > -1 for later in strangers),
                *map(other.cues.__contains__, _OF_TARGET),
            ]
        )
    return rows


def _rare_words(turn: Turn) -> set[str]:
    if turn.rare_words is None:
        terms = set().union(*(sentence.terms for sentence in turn.sentences))
        turn.rare_words = {term for term in filter(str.isidentifier, terms) if len(term) > 5}
    return turn.rare_words


def likely_kinds(turn: Turn) -> list[str]:
    """The kinds worth asking about: those with a cue, and the one that code or learned words suggest."""
    kinds = {kind for kind in turn.touched if kind in turn.stated or turn.scores[_KIND_PLACE[kind]] > _HOPELESS}
    scores = turn.scores[FIRST_KIND:]
    if max(scores) > (_HOPELESS if "code" in turn.cues else _LEARNED):  # "solved!" does not say how
        kinds.add(KINDS[scores.index(max(scores))])
    return sorted(kinds)


def places_of(turn: Turn, kind: str) -> list[int]:
    """The sentences that name a kind, the clearest first."""
    if kind not in turn.places:
        turn.places[kind] = _places_of(turn, kind)
    return turn.places[kind]


def _places_of(turn: Turn, kind: str) -> list[int]:
    def strength(sentence: Marked) -> int:
        return 2 if kind in sentence.does or kind in sentence.shows else kind in sentence.about

    strengths = [strength(sentence) for sentence in turn.sentences]
    most, head = max(strengths), _KIND_PLACE[kind]
    places = [place for place, found in enumerate(strengths) if found == most]
    places.sort(key=lambda place: -turn.by_sentence[place][head] - turn.by_sentence[place][REMEDY])
    return places if most else places[:1]


def kind_row(conversation: Conversation, turn: Turn, kind: str) -> list[float]:
    sentences, logits, turns, number = turn.sentences, turn.by_sentence, conversation.turns, turn.number
    places = places_of(turn, kind)
    around = [near for place in places for near in (place - 1, place + 1) if 0 <= near < len(sentences)]
    own = set().union(*(sentences[place].cues for place in places))
    near = set().union(*(sentences[place].cues for place in around))
    does = sum(kind in sentence.does for sentence in sentences)
    head, general = _KIND_PLACE[kind], kind in GENERAL
    text = turn.scores[head]
    rivals = (sentences[places[0]].does | sentences[places[0]].shows) - {kind}
    sure = set().union(*(sentence.sure for sentence in sentences))
    verdict = max(range(len(logits)), key=lambda place: logits[place][CONFIRMS])
    nearby = turns[max(number - _LOOK_BACK, 0) : number] + turns[number + 1 : number + 1 + _LOOK_BACK]
    before, after = turns[max(number - 4, 0) : number], turns[number + 1 : number + 5]
    memory = "memory" in conversation.primary or "alloc" in conversation.primary
    own_scores = [logits[place] for place in places]
    return [
        *(log1p(does), log1p(sum(kind in s.about for s in sentences)), any(kind in s.shows for s in sentences)),
        *(text, text - max(turn.scores[FIRST_KIND:]), turn.scores[REMEDY]),
        *[max([row[place] for row in own_scores]) for place in (REMEDY, CONFIRMS, REFUTES)],
        *(max((logits[place][head] for place in around), default=SILENT) for head in (CONFIRMS, REFUTES)),
        *(turn.scores[CONFIRMS], turn.scores[REFUTES], number == 0, turn.reporter, turn.maintainer, turn.sufferer),
        *(log1p(len(sentences)), log1p(len(turn.stated - {kind}))),
        len(rivals),
        log1p(len(turns)),
        *(any(kind in other.stated for other in group) for group in (before, after)),
        *((kind in after[0].stated, kind in after[0].touched) if after else (False, False)),
        *(memory, memory and kind in _FOR_MEMORY, does > 0 and number == 0, does > 0 and number > 0),
        *(general, general and not turn.stated <= GENERAL, general and not rivals <= GENERAL),
        logits[places[0]][head] - max(logits[places[0]][FIRST_KIND:]),
        max(row[head] + row[CONFIRMS] for row in logits),
        *(log1p(min(abs(place - verdict) for place in places)), min(places) > verdict),
        log1p(sum(kind in other.stated for other in nearby)),
        max((other.scores[head] for other in nearby), default=SILENT),
        *(
            kind in sure,
            kind in sure and number > 0,
            kind not in sure and bool(sentences[places[0]].sure),
            general and bool(sure - {kind}),
        ),
        *map(own.__contains__, _OWN),
        *map(near.__contains__, _NEAR),
        *map(kind.__eq__, KINDS),
    ]


def echo_row(target: Turn, kind: str, witness: Turn) -> list[float]:
    """`witness` says that a remedy of `target` worked, and may repeat which."""
    itself = witness is target
    return [
        *(itself, not itself and kind in witness.stated, not itself and kind in witness.touched),
        *(not itself and bool(witness.stated) and kind not in witness.touched, witness.scores[_KIND_PLACE[kind]]),
        *(witness.reporter, witness.scores[CONFIRMS], not witness.cues.isdisjoint(SUCCESS), witness.stranger),
    ]
