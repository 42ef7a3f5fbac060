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
from sentinel.schemas.decision import Decision, DecisionKind, Question, Recurrence
from sentinel.schemas.memory import Recalled
from sentinel.schemas.prompt import Prompt, estimate_prompt_tokens
from sentinel.schemas.recall import Profile
from sentinel.schemas.schema import schema_text
from sentinel.text.excerpts import ExcerptedMemory

HISTORY_HEADING = "## Relevant Organizational History"
# For up to `_USUAL_MEMORIES`. A question that asks for more gets as much again for each.
HISTORY_CHARACTERS: dict[Profile, int] = {"lookup": 4_000, "context": 8_000, "pattern": 24_000}
_USUAL_MEMORIES = 10
_NO_HISTORY = "(No entries. Cite nothing.)"


@dataclass(frozen=True)
class BuiltPrompt:
    """A prompt, and the memories in it. Their clauses are all that may be cited."""

    prompt: Prompt
    shown: list[ExcerptedMemory]


def build_prompt(
    question: Question,
    history: Sequence[ExcerptedMemory],
    recurrence: Recurrence,
    *,
    now: datetime,
    budget_tokens: int,
    kind: DecisionKind = "decision",
    followed: Decision | None = None,
) -> BuiltPrompt:
    """Lay out the rules, as much history as fits, and the question. `followed` came before it."""
    request = Message("user", _request(question, followed))
    needed = estimate_prompt_tokens([_system(kind, recurrence, _NO_HISTORY), request])
    if needed > budget_tokens:
        given = {"question": True, "facts": question.facts, "follows": followed}
        raise InvalidInputError(
            f"{' and '.join(name for name in given if given[name])}: Too long for the model. "
            f"The prompt needs about {needed} tokens and the model takes {budget_tokens}. "
            "Shorten it, or give the model a larger context (SENTINEL_MODEL_CONTEXT_TOKENS)."
        )
    characters = HISTORY_CHARACTERS[question.profile] * max(1, len(history) / _USUAL_MEMORIES)
    today = question.as_of or question.known_at or now
    entries = fit_history(history, int(characters), budget_tokens - needed, today)
    if kind == "reflection":
        entries.sort(key=lambda entry: date_order(entry[0]))
    block = "".join(text for _, text in entries).rstrip() or _NO_HISTORY
    prompt = Prompt([_system(kind, recurrence, block), request], VERSIONS[kind])
    return BuiltPrompt(prompt, [memory for memory, _ in entries])


def earlier_exchange(followed: Decision) -> str:
    """What a follow-up's prompt says of the decision before it, as that now stands."""
    standing = followed.standing
    lines = [f"Earlier facts: {quoted_json(followed.facts)}"] if followed.facts else []
    lines += [
        f"Earlier question: {quoted(followed.question)}",
        f"Earlier answer, by the {standing.by} (context, not evidence): {standing.outcome}, "
        + quoted_json([standing.summary, standing.recommendation, *standing.conditions]),
    ]
    return "\n".join(lines)


def date_order(memory: Recalled) -> tuple[bool, datetime]:
    """A sort key: oldest first, undated last."""
    return memory.occurred_at is None, memory.occurred_at or memory.recorded_at


def _system(kind: DecisionKind, recurrence: Recurrence, history: str) -> Message:
    sections = [f"{instructions(kind)}\n{schema_text(Assessment)}"]
    if recurrence.note:
        sections.append(f"## Recurrence\n{recurrence.note} Take this into account.")
    sections.append(f"{HISTORY_HEADING}\n{history}")
    return Message("system", "\n\n".join(sections))


def _request(question: Question, followed: Decision | None) -> str:
    lines = [earlier_exchange(followed), "The question below follows on."] if followed else []
    if question.as_of:
        lines.append(f"Answer as things stood at {timestamp(question.as_of)}.")
    if question.incident_id:
        lines.append(f"Incident: {quoted(question.incident_id)}")
    if question.facts:
        lines.append(f"Facts, true now: {quoted_json(question.facts)}")
    return "\n".join([*lines, f"Question: {quoted(question.question)}"])
