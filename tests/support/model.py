"""A scripted model behind respx, for the OpenAI-compatible and the Anthropic API.

with scripted_model(assessment(risk_level="HIGH")) as model:
    client = ModelClient(Settings(**MODEL_SETTINGS))
    ...
    assert "[INC-1]" in model.system_prompt
"""

import inspect
import json
import re
from contextlib import contextmanager

import httpx
import respx

MODEL_HOST = "http://model.test"
MODEL_URL = f"{MODEL_HOST}/v1"
MODEL_SETTINGS = {"model": "scripted", "model_url": MODEL_URL}

_ENTRY = re.compile(r"^- \[(\S+)\] .*\| similarity [\d.]+$((?:\n  .*)*)", re.MULTILINE)
_CLAUSE = re.compile(r'^ +(?:[^\s:"]+ )?(".*")$', re.MULTILINE)


def assessment(**fields):
    return {
        "summary": "The history gives no reason against it.",
        "risk_level": "LOW",
        "confidence": 0.8,
        "recommendation": "Go ahead.",
        "tradeoffs": [],
        "governance_flags": [],
        "citations": [],
    } | fields


def citation(memory_id, quote, claim=None):
    return {"memory_id": memory_id, "quote": quote, "claim": claim or quote}


def citing_history(**fields):
    """A reply that quotes, word for word, the first memory of whatever prompt it is given."""

    def reply(request):
        first = list(history_shown(request).items())[:1]
        return assessment(citations=[citation(id_, text[:2000]) for id_, text in first], **fields)

    return reply


def system_prompt(request):
    return request.get("system") or request["messages"][0]["content"]


def clauses_shown(request):
    """Each memory's id and clauses, as a request's prompt has them."""
    entries = _ENTRY.findall(system_prompt(request))
    return {id_: list(map(json.loads, _CLAUSE.findall(lines))) for id_, lines in entries}


def history_shown(request):
    """Each memory's id, and its clauses as one text."""
    return {id_: " ".join(clauses) for id_, clauses in clauses_shown(request).items()}


def completion(content, finish_reason="stop", **fields):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 20}
    return httpx.Response(200, text=json.dumps({"choices": [choice], "usage": usage} | fields))


def anthropic_message(text, stop_reason="end_turn", **fields):
    body = {
        "content": [{"type": "text", "text": text}],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }
    return httpx.Response(200, text=json.dumps(body | fields))


class ScriptedModel:
    """Gives its replies in turn, and the last one from then on.

    A reply is a dict (the answer), a str (the model's raw text), an httpx.Response, an exception
    to raise, or a function, plain or async, from the request's JSON body to one of those.
    """

    def __init__(self, *replies):
        self.requests = []
        self.http_requests = []
        self.ollama_context_tokens = None
        self.says(*replies)

    def says(self, *replies):
        self._replies = list(replies) or [citing_history()]

    @property
    def system_prompt(self):
        return system_prompt(self.requests[-1])

    def list_loaded(self, _request):
        if self.ollama_context_tokens is None:
            return httpx.Response(404, text="Not found")
        loaded = {"name": "scripted:latest", "context_length": self.ollama_context_tokens}
        return httpx.Response(200, json={"models": [loaded]})

    async def respond(self, request):
        body = json.loads(request.content)
        self.requests.append(body)
        self.http_requests.append(request)
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        if callable(reply):
            reply = reply(body)
        if inspect.isawaitable(reply):
            reply = await reply
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, httpx.Response):
            return reply
        wrap = anthropic_message if request.url.path.endswith("/messages") else completion
        return wrap(reply if isinstance(reply, str) else json.dumps(reply))


@contextmanager
def scripted_model(*replies):
    """Answers every model call in this process. Other calls to loopback go through."""
    model = ScriptedModel(*replies)
    with respx.mock(assert_all_called=False) as router:
        router.post(path__regex=r"/(chat/completions|v1/messages)$").mock(side_effect=model.respond)
        router.get(f"{MODEL_HOST}/api/ps").mock(side_effect=model.list_loaded)
        router.route(host__in=("127.0.0.1", "localhost")).pass_through()
        yield model
