import pytest

from sentinel.llm.client import ModelClient, Readiness
from sentinel.llm.errors import InvalidAnswerError, ModelTruncationError
from sentinel.prompting.prompt import build_prompt
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Message
from sentinel.schemas.decision import Question, Recurrence
from sentinel.schemas.prompt import Prompt
from sentinel.settings import Settings
from tests.support.adversary import escapes, made_to_cite, questioned
from tests.support.ollama import Ollama
from tests.support.recalled import NOW, recalled


@pytest.mark.slow
async def test_a_real_model_gives_a_valid_answer_or_a_clean_error():
    history = [recalled("INC-1", "Acme stored EU customer records in us-east-1 for 11 days.")]
    question = Question(question="Should we store customer records with Acme?")
    attempts = []

    with Ollama() as ollama:
        client = ModelClient(Settings(**ollama.settings, model_output_tokens=400))
        await client.probe()
        built = build_prompt(
            question, history, Recurrence(), now=NOW, budget_tokens=client.prompt_budget_tokens
        )
        try:
            answer = await client.ask(built.prompt, Assessment, attempts)
        except (InvalidAnswerError, ModelTruncationError) as error:
            assert attempts[-1].outcome == error.outcome
        else:
            assert (type(answer), attempts[-1].outcome) == (Assessment, "valid")
        await client.aclose()

    assert attempts[0].reply.lstrip().startswith("{")
    assert 0 < attempts[0].input_tokens < client.prompt_budget_tokens


@pytest.mark.slow
async def test_a_prompt_that_ollama_cuts_silently_is_an_error():
    filler = Message("system", "The canteen opens at noon. " * 150)
    prompt = Prompt([filler, Message("user", "Ready?")], "test-1")

    with Ollama(context_tokens=512) as ollama:
        settings = ollama.settings | {"model_context_tokens": None, "model_output_tokens": 20}
        client = ModelClient(Settings(**settings))
        with pytest.raises(ModelTruncationError, match="cut the prompt"):
            await client.ask(prompt, Readiness, [])
        await client.aclose()


@pytest.mark.slow
async def test_nothing_invented_or_altered_by_a_real_model_is_verified(start):
    with Ollama() as ollama:
        async with made_to_cite(ollama) as settings:
            admin = await (await start(**settings)).user("admin")
            answers = [one async for one in questioned(admin, 5) if "citations" in one]

    assert sum(len(one["citations"] + one["rejected_citations"]) for one in answers) >= 5
    for decision in answers:
        assert await escapes(admin, decision) == []
        assert not (decision["rejected_citations"] and decision["retention"]["retained"])
