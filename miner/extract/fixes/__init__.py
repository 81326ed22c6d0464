"""Reads a thread as a conversation: which remedies were offered, who tried them, and what came of it."""

from collections.abc import Sequence

from miner.extract.findings import Findings
from miner.extract.fixes.conversation import conversation_of
from miner.extract.fixes.ledger import fixes_of
from miner.extract.fixes.links import links_of
from miner.extract.fixes.model import Model, load_model
from miner.extract.fixes.remedies import remedies_by_turn
from miner.extract.fixes.verdicts import score_text
from miner.sources.document import Thread

__all__ = ["Model", "add_fixes", "load_model"]


_AT_ONCE = 50  # threads; a step that runs on many in a row stays in the processor's cache


def add_fixes(threads: Sequence[tuple[Thread, Findings]], model: Model) -> None:
    """Fills in the fixes and links of each thread's findings."""
    for start in range(0, len(threads), _AT_ONCE):
        some = threads[start : start + _AT_ONCE]
        conversations = [conversation_of(thread, findings.errors) for thread, findings in some]
        for conversation in conversations:
            sentences = [sentence.terms for turn in conversation.turns for sentence in turn.sentences]
            score_text(conversation, model.text.logits(sentences))
        remedies = [remedies_by_turn(conversation, model.classifiers) for conversation in conversations]
        for (thread, findings), conversation, its_remedies in zip(some, conversations, remedies, strict=True):
            findings.fixes, findings.links = fixes_of(conversation, its_remedies, model), links_of(thread, conversation)
