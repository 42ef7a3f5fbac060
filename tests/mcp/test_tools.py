"""The official client against a listening server."""

import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from tests.support.harness import ok, refused
from tests.support.listening import listening

RULE = "Staff must not copy customer data to USB drives."
POLICY = {"id": "POL-1", "title": "Media", "category": "policy", "risk_level": "HIGH", "text": RULE}
QUESTION = "May I copy customer data to a USB drive?"
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture
async def url(sentinel):
    async with listening(sentinel.app) as origin:
        yield f"{origin}/v1/namespaces/acme/mcp"


@asynccontextmanager
async def agent(url, user, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {user.key}"}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


async def result_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def problem_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_agent_asks_waits_for_a_reviewer_and_reads_the_ruling(
    url, admin, asker, reviewer, mode
):
    await admin.write(POLICY)

    async with agent(url, asker, mode) as client:
        tools = (await client.list_tools()).tools
        found = await result_of(client, "recall", query=QUESTION, as_of="2100-01-01", top_k=1)
        current = await result_of(client, "recall", query=QUESTION)
        asked = await result_of(client, "ask", question=QUESTION, facts={"rows": 10})
        assert asked == await asker.decision(asked["id"])
        correction = {"outcome": "do_not_proceed", "recommendation": "Use the file share."}
        await reviewer.review(asked["id"], "correct", correction=correction)
        ruled = await result_of(client, "get_decision", decision_id=asked["id"])

    assert [tool.name for tool in tools] == ["ask", "recall", "get_decision"]
    assert found["results"] == []
    assert [(one["title"], one["excerpt"]) for one in current["results"]] == [("Media", RULE)]
    assert (asked["asked_by"], asked["standing"]["outcome"]) == ("web-app", "undetermined")
    assert (ruled["standing"]["outcome"], ruled["standing"]["by"]) == ("do_not_proceed", "reviewer")


async def test_roles_scopes_and_end_users_are_held_to_as_over_http(sentinel, url, admin, asker):
    await admin.write(POLICY | {"scopes": ["hr"]})
    anothers = await admin.ask(QUESTION)
    token = ok(await asker.post("/tokens", json={"subject": "ann"}), 201)["token"]

    async with agent(url, asker) as client:
        assert await result_of(client, "recall", query=QUESTION) == {"results": []}
    async with agent(url, sentinel.bearer(token)) as client:
        assert (await result_of(client, "ask", question=QUESTION))["history"] == []
        assert (await problem_of(client, "recall", query=QUESTION))["code"] == "forbidden"
        hidden = await problem_of(client, "get_decision", decision_id=anothers["id"])
        assert hidden["code"] == "not_found"
    async with agent(url, await sentinel.user("writer")) as client:
        assert "asker" in (await problem_of(client, "ask", question=QUESTION))["detail"]


async def test_a_retry_is_one_decision_and_bad_arguments_are_named(url, asker):
    async with agent(url, asker) as client:
        ids = {
            (await result_of(client, "ask", question=QUESTION, idempotency_key="run-7"))["id"]
            for _ in range(2)
        }
        for arguments, named in [
            ({"question": "Another?", "idempotency_key": "run-7"}, "different request"),
            ({"question": " "}, "question: Must not be blank"),
            ({"question": "a\0"}, "NUL"),
            ({"question": "Why?", "top_k": "5"}, "top_k"),
            ({"question": "Why?", "colour": "red"}, "colour"),
        ]:
            assert named in (await problem_of(client, "ask", **arguments))["detail"]
        with pytest.raises(MCPError, match="get_decision"):
            await client.call_tool("erase", {})

    assert {one["id"] for one in await asker.items("/decisions")} == ids


async def test_keys_and_limits_apply_before_the_protocol_and_no_session_is_kept(start):
    sentinel = await start(rate_limit=3)
    asker, other = await sentinel.user("asker"), await sentinel.user("asker", namespace="globex")

    refused(await sentinel.bearer("snt_acme_0").post("/mcp", json=LIST_TOOLS), 401)
    refused(await sentinel.bearer(other.key).post("/mcp", json=LIST_TOOLS), 403)
    refused(await asker.get("/mcp"), 405)
    refused(await asker.post("/mcp", content=b" " * 2**21), 413)
    listed = await asker.post("/mcp", json=LIST_TOOLS)
    assert len(ok(listed)["result"]["tools"]) == 3 and "mcp-session-id" not in listed.headers
    broken = await asker.post("/mcp", content=b"{", headers={"content-type": "application/json"})
    assert ok(broken, 400)["error"]["code"] == -32700
    refused(await asker.post("/mcp", json=LIST_TOOLS), 429)
