"""From a question and its recalled history to what the model is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sentinel.errors import InvalidInputError
from sentinel.prompting.history import fit_history, timestamp
from sentinel.prompting.quoting import quoted, quoted_json
from sentinel.prompting.rules import VERSIONS, instructions
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Message
from sentinel.schemas.decision import DecisionKind, Question, Recurrence
from sentinel.schemas.memory import Recalled
from sentinel.schemas.prompt import Prompt, estimate_prompt_tokens
from sentinel.schemas.recall import Profile
from sentinel.schemas.schema import schema_text

HISTORY_HEADING = "## Relevant Organizational History"
TOKENS_PER_MEMORY: dict[Profile, int] = {"lookup": 300, "context": 700, "pattern": 1_600}
_USUAL_MEMORIES = 5
_NO_HISTORY = "(No entries. Cite nothing.)"


@dataclass(frozen=True)
class BuiltPrompt:
    """`shown` is all that may be cited. `cut` says that a memory was shortened or left out."""

    prompt: Prompt
    shown: list[Recalled]
    cut: bool


def build_prompt(
    question: Question,
    history: Sequence[Recalled],
    recurrence: Recurrence,
    *,
    now: datetime,
    budget_tokens: int,
    kind: DecisionKind = "decision",
) -> BuiltPrompt:
    request = Message("user", _request(question))
    needed = estimate_prompt_tokens([_system(kind, recurrence, []), request])
    if needed > budget_tokens:
        raise InvalidInputError(
            f"{'question and facts' if question.facts else 'question'}: Too long for the model. "
            f"The prompt needs about {needed} tokens and the model takes {budget_tokens}. "
            "Shorten it, or give the model a larger context (SENTINEL_MODEL_CONTEXT_TOKENS)."
        )
    allowance = TOKENS_PER_MEMORY[question.profile] * max(_USUAL_MEMORIES, len(history))
    entries = fit_history(
        history, min(allowance, budget_tokens - needed), question.as_of or question.known_at or now
    )
    in_order = entries
    if kind == "reflection":
        in_order = sorted(entries, key=lambda entry: date_order(entry.memory))
    system = _system(kind, recurrence, [entry.line for entry in in_order])
    return BuiltPrompt(
        prompt=Prompt([system, request], VERSIONS[kind]),
        shown=[entry.memory for entry in in_order],
        cut=sum(entry.is_whole for entry in entries) < len(history),
    )


def date_order(memory: Recalled) -> tuple[bool, datetime]:
    """A sort key: oldest first, undated last."""
    return memory.occurred_at is None, memory.occurred_at or memory.recorded_at


def _system(kind: DecisionKind, recurrence: Recurrence, lines: list[str]) -> Message:
    sections = [f"{instructions(kind)}\n{schema_text(Assessment)}"]
    if recurrence.note:
        sections.append(f"## Recurrence\n{recurrence.note} Take this into account.")
    sections.append("\n".join([HISTORY_HEADING, *(lines or [_NO_HISTORY])]))
    return Message("system", "\n\n".join(sections))


def _request(question: Question) -> str:
    lines = []
    if question.as_of:
        lines.append(f"Answer as things stood at {timestamp(question.as_of)}.")
    if question.incident_id:
        lines.append(f"Incident: {quoted(question.incident_id)}")
    if question.facts:
        lines.append(f"Facts, true now: {quoted_json(question.facts)}")
    return "\n".join([*lines, f"Question: {quoted(question.question)}"])
