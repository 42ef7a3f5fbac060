import json

import pytest

from tests.support.harness import refused


def nested(levels):
    return {"a": nested(levels - 1)} if levels > 1 else {"a": 1}


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        (b"", 422, "question"),
        (b"[]", 422, "object"),
        (b'{"question": ', 400, "JSON"),
        (b'{"question": "\xff"}', 400, "UTF-8"),
        (b'{"question": "q", "facts": {"a": NaN}}', 400, "JSON"),
        (b'{"question": "q", "facts": {"a": 1e999}}', 422, "facts"),
        (
            b'{"question": "q", "facts": {"a": ' + b"[" * 50_000 + b"]" * 50_000 + b"}}",
            400,
            "nested",
        ),
        (b'{"question": "q", "facts": {"a": ' + b"[" * 600 + b"]" * 600 + b"}}", 422, "facts"),
        ({"question": "q", "facts": nested(17)}, 422, "facts"),
        ({"question": "q", "facts": {"a": "x" * 65_536}}, 422, "facts"),
        ({"question": "q", "facts": {"a": [2**53 + 1]}}, 422, "facts.a[0]"),
        ({"question": "q", "facts": {"a\x00": 1}}, 422, "facts.a"),
        ({"question": "q", "facts": []}, 422, "facts"),
        ({"question": "q" * 16_001}, 422, "question"),
        ({"question": "\u3000"}, 422, "question"),
        ({"question": "q", "top_k": 101}, 422, "top_k"),
        ({"question": "q", "top_k": 0}, 422, "top_k"),
        ({"question": "q", "top_k": "5"}, 422, "top_k"),
        ({"question": "q", "as_of": "yesterday"}, 422, "as_of"),
        ({"question": "q", "retention": {"retained": True}}, 422, "retention"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_bad_question_names_its_cause_and_logs_nothing(asker, body, status, named):
    content = body if isinstance(body, bytes) else json.dumps(body)

    assert named in refused(await asker.post("/decisions", content=content), status)
    assert await asker.items("/decisions") == []


async def test_a_question_at_every_limit_is_answered(asker):
    decision = await asker.ask("why " * 4_000, top_k=100, facts=nested(16) | {"n": 2**53})

    assert decision["facts"]["n"] == 2**53


async def test_memories_past_a_limit_are_refused(admin):
    async def send(memories):
        return await admin.post("/memories", json={"memories": memories})

    assert "memories[0].text" in refused(await send([{"text": "x" * 1_000_001}]), 422)
    assert "memories" in refused(await send([{"text": "x"}] * 1_001), 422)
    assert "16 MiB" in refused(await send([{"text": "x" * 1_000_000}] * 17), 413)


async def test_a_long_batch_is_counted_before_any_of_it_is_built(admin):
    body = b'{"memories": [%s{}]}' % (b'{"text": 1},' * 100_000)

    detail = refused(await admin.post("/memories", content=body), 422)

    assert detail == "memories: Must have at most 1,000 items"


@pytest.mark.parametrize(
    ("path", "around", "item", "most"),
    [
        ("/memories", '{"memories": [{"text": "a", "tags": [%s]}]}', '"a"', 2**20),
        ("/audits", '{"target": "t", "sarif": {"runs": [%s]}}', "[]", 2**20),
        ("/decisions", '{"question": "q", "facts": {"a": [%s]}}', "{}", 2**16),
        (
            "/mcp",
            '{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"a": [%s]}}',
            "1",
            2**16,
        ),
    ],
)
async def test_a_body_of_too_many_values_is_refused(admin, path, around, item, most):
    response = await admin.post(path, content=around % ",".join([item] * most))

    assert refused(response, 413) == f"The JSON holds more than {most:,} values"


async def test_a_memorys_tags_are_counted_before_any_is_built(admin):
    body = {"memories": [{"text": "a", "tags": [1] * 600_000}]}

    detail = refused(await admin.post("/memories", json=body), 422)

    assert detail == "memories[0].tags: Must have at most 100 items"


async def test_a_body_of_unstated_length_is_cut_off_at_the_limit(admin):
    async def chunks():
        for _ in range(17):
            yield b" " * 2**20

    refused(await admin.post("/memories", content=chunks()), 413)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/memories?limit=0", 422),
        ("/memories?limit=x", 422),
        ("/memories?limit=1&limit=2", 422),
        ("/memories?tag=%00", 422),
        ("/memories?colour=red", 422),
        ("/retention?colour=red", 422),
        ("/decisions?review=lost", 422),
        ("/memories/%00", 422),
        ("/memories/%ff", 404),
        ("/decisions/none", 404),
        ("/nowhere", 404),
        ("/recall", 405),
    ],
)
async def test_a_bad_address_is_a_problem_document(admin, path, status):
    refused(await admin.get(path), status)


async def test_a_fault_here_is_a_500_that_reveals_nothing(admin, sentinel, monkeypatch):
    async def fail(*_arguments):
        raise KeyError("private words")

    monkeypatch.setattr(sentinel.services.memories, "page", fail)

    assert "private" not in refused(await admin.get("/memories"), 500)


@pytest.mark.parametrize(
    ("path", "body", "sentence"),
    [
        ("/settings", {"review_due_days": 0}, "review_due_days: Must be more than 0"),
        ("/settings", {"review_due_days": "soon"}, "review_due_days: Must be a number"),
        ("/settings", {"ttl_days": {"policy": 1e6}}, "ttl_days: Must be at most 36,500"),
        (
            "/settings",
            {"ttl_days": {"rule": 1}},
            "ttl_days: Each key must be decision, finding, incident, note or policy",
        ),
        ("/settings", {"legal_hold": "yes"}, "legal_hold: Must be true or false"),
        ("/settings", [], "Must be an object"),
        ("/keys", {"roles": ["asker"]}, "name: This field is required"),
        ("/keys", {"name": "a", "roles": []}, "roles: Must not be empty"),
        (
            "/keys",
            {"name": "a" * 201, "roles": ["asker"]},
            "name: Must have at most 200 characters",
        ),
        (
            "/keys",
            {"name": "a", "roles": ["boss"]},
            "roles[0]: Must be admin, asker, auditor, reviewer or writer",
        ),
        ("/tokens", {"subject": "a", "expires_in": 1.5}, "expires_in: Must be a whole number"),
        (
            "/memories",
            {"memories": [{"text": "a", "colour": "red"}]},
            "memories[0].colour: This is an unknown field",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_refusal_is_a_sentence(admin, path, body, sentence):
    response = await admin.request("PATCH" if path == "/settings" else "POST", path, json=body)

    assert refused(response, 422) == sentence
