"""Put a made-up question of real size to the configured model, for `sentinel doctor`."""

from typing import NamedTuple

from sentinel.llm.client import ModelClient
from sentinel.llm.errors import ModelError
from sentinel.prompting.prompt import build_prompt
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.clock import utc_now
from sentinel.schemas.decision import Question, Recurrence
from sentinel.text.clauses import split_clauses
from sentinel.text.excerpts import ClauseMatch, ExcerptedMemory

_QUESTION = Question(question="Can I copy the customer list to a thumb drive to work on at home?")
_RULE = "Customer records must never be copied to removable media."
_SUBJECTS = "Travel Leave Expenses Visitors Training Purchasing Parking Hiring Printing".split()  # noqa: SIM905
_OTHER_RULES = """\
{subject} requests are made through the staff portal, and are answered within five working days.
The owner of the {lower} policy reviews it every year and after any serious complaint.
Managers keep a record of each {lower} decision, with its reason, for three years.
Questions about {lower} go first to the team's own manager, and then to the operations desk.
Contractors follow the same {lower} rules as employees for as long as their contract runs.
An exception to the {lower} policy needs the written approval of the head of operations.
Each quarter the operations desk reports the cost of {lower} to the finance committee.
New staff are shown the {lower} policy during their first week, and confirm that they read it.
"""
_ROOMY_CONTEXT_TOKENS = 8_192


class ModelProbe(NamedTuple):
    detail: str
    warnings: list[str]


async def probe_model(model: ModelClient, timeout_seconds: float) -> ModelProbe:
    """Ask with a full history and the real schema. A failure's error adds what the server said."""
    history = [_policy("Removable media", _RULE)]
    history += [
        _policy(one, _OTHER_RULES.format(subject=one, lower=one.lower())) for one in _SUBJECTS
    ]
    built = build_prompt(
        _QUESTION, history, Recurrence(), now=utc_now(), budget_tokens=model.prompt_budget_tokens
    )
    attempts: list[Attempt] = []
    try:
        assessment = await model.ask(built.prompt, Assessment, attempts)
    except ModelError as error:
        raise ModelError(attempts[-1].detail or error.detail) from error
    seconds, last = sum(attempt.latency_ms for attempt in attempts) / 1000, attempts[-1]
    counts = (
        f" ({last.input_tokens} tokens in, {last.output_tokens} out)" if last.input_tokens else ""
    )
    doubts = {
        f"It said {assessment.outcome} to something that a rule forbids: try a stronger model.": (
            assessment.outcome != "do_not_proceed"
        ),
        "That is over half the deadline: raise SENTINEL_MODEL_TIMEOUT_SECONDS, or lower "
        "SENTINEL_MODEL_EFFORT.": seconds > timeout_seconds / 2,
        f"A context of {model.context_tokens} tokens cuts the history short and leaves little room "
        "to think: raise it on the server (OLLAMA_CONTEXT_LENGTH=16384) and in "
        "SENTINEL_MODEL_CONTEXT_TOKENS.": model.context_tokens < _ROOMY_CONTEXT_TOKENS,
    }
    return ModelProbe(
        f"{model.name} answered a question of real size in {seconds:.1f} s{counts}.",
        [doubt for doubt, applies in doubts.items() if applies],
    )


def _policy(title: str, text: str) -> ExcerptedMemory:
    clauses = split_clauses(text, title)
    return ExcerptedMemory(
        id=title.lower().replace(" ", "-"),
        version=1,
        title=title,
        text=text,
        category="policy",
        status="active",
        recorded_at=utc_now(),
        similarity=0.5,
        excerpt=text,
        matches=[ClauseMatch(clause=clause, similarity=0.5) for clause in clauses],
        clauses=clauses,
    )
