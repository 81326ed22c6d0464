"""Invented sentences with their labels. They teach the text models wordings and kinds that real threads seldom show."""

from functools import cache
from pathlib import Path

from miner.extract.fixes.cues import KINDS, mark
from miner.extract.fixes.sentences import sentences_of
from miner.learn.examples import Passage

DATA = Path(__file__).parent / "data"


@cache
def synthetic_passages() -> list[Passage]:
    paths = sorted(DATA.glob("synthetic-*.tsv"))
    lines = (line for path in paths for line in path.read_text(encoding="utf-8").splitlines())
    passages = (_passage(f"synthetic {number}", line) for number, line in enumerate(lines))
    return [passage for passage in passages if passage.sentences]


def _passage(name: str, line: str) -> Passage:
    speaker, verdict, kinds, text = line.split("\t")
    # These lines hold far more remedies than real posts do. Terms of their own take up that difference.
    setting = ["[synthetic]", f"[synthetic {speaker}]"]
    sentences = [mark(sentence, reply=speaker != "opening") for sentence in sentences_of(text)]
    terms = [[*marked.terms, *setting, *(f"{speaker} [{cue}]" for cue in marked.cues)] for marked in sentences]
    answers = [verdict == "worked", verdict == "failed", kinds != "-", *(kind in kinds.split(",") for kind in KINDS)]
    return Passage(name, name, terms, answers)
