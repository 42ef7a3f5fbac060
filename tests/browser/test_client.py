"""The client in Chromium, from a page on a second origin."""

import httpx
import pytest

from tests.support.frontend import INCIDENT, QUESTION, QUOTE, HeldReply
from tests.support.model import assessment, citation
from tests.support.site import answering, cut_short, trickling

ASK = f"sentinel.ask({{ question: {QUESTION!r} }})"
STREAM = f"all(sentinel.askStream({{ question: {QUESTION!r} }}))"
WITH_KEY = "const keyed = new client.Sentinel({ token: given.key });"


async def test_a_page_asks_and_streams_with_one_token(tab, site, asker):
    decision, events = await tab.run(f"return Promise.all([{ASK}, {STREAM}])")

    assert decision == await asker.decision(decision["id"])
    assert (decision["asked_by"], decision["citations"][0]["memory_id"]) == ("user-17", "INC-2041")
    assert [event["event"] for event in events] == ["history", "decision"]
    assert site.tokens_issued == 1


async def test_offsets_slice_a_quote_after_an_emoji_however_the_stream_is_cut(
    tab, gateway, model, admin
):
    text = f"🚨👩‍💻🇪🇺 Zürich: {QUOTE} 🔥"
    await admin.write(INCIDENT | {"text": text})
    model.says(assessment(citations=[citation("INC-2041", QUOTE)]))
    gateway.faults = [trickling]

    sliced, excerpt = await tab.run(
        f"""const {{ citations: [cited], history }} = (await {STREAM}).at(-1).data;
        return [given.text.slice(cited.start, cited.end), history[0].excerpt]""",
        text=text,
    )

    assert (sliced, excerpt) == (QUOTE, text)


async def test_aborting_ends_a_stream_a_call_a_wait_and_a_token_request(tab, gateway, model):
    model.says(held := HeldReply())
    streamed = await tab.run(
        """const stop = new AbortController(), events = [];
        const error = await failure((async () => {
          for await (const { event } of sentinel.askStream(given, { signal: stop.signal })) {
            events.push(event);
            stop.abort();
          }
        })());
        return [...events, error.name]""",
        question=QUESTION,
    )
    gateway.faults = [answering(503, retry_after=50)]
    timed_out = await tab.run(
        """const stuck = new client.Sentinel({ token: () => new Promise(() => {}) });
        const names = [];
        for (const one of [sentinel, sentinel, stuck]) {
          names.push((await failure(one.ask(given, { signal: AbortSignal.timeout(500) }))).name);
        }
        return names""",
        question=QUESTION,
    )
    held.release()

    assert streamed == ["history", "AbortError"]
    assert timed_out == ["TimeoutError"] * 3
    assert len(gateway.calls) == 3


async def test_calls_that_start_together_share_a_new_token(tab, site, sentinel):
    await tab.run("window.old = await (await fetch('/token', { method: 'POST' })).json()")
    await tab.run(f"await {ASK}")
    sentinel.clock.advance(seconds=61)

    await tab.run(f"await Promise.all([{ASK}, {STREAM}, sentinel.listDecisions()])")
    fixed, stale = await tab.run(
        """return Promise.all([old, () => old].map((token) =>
          failure(new client.Sentinel({ token }).listDecisions())))"""
    )

    assert site.tokens_issued == 3
    for error in (fixed, stale):
        assert (error["name"], error["code"]) == ("AccessError", "unauthenticated")


async def test_a_page_on_an_origin_that_is_not_listed_gets_nothing_done(tab, site, gateway):
    await tab.open(site.url.replace("127.0.0.1", "localhost"))

    error = await tab.run(f"return failure({ASK})")

    assert (error["name"], error["status"]) == ("NetworkError", 0)
    assert "origin" in error["detail"]
    assert (site.tokens_issued, gateway.calls) == (1, [])


async def test_errors_are_typed_and_a_model_failure_is_not_retried(tab, gateway, model):
    model.says(httpx.Response(400))

    errors = await tab.run(
        f"""return Promise.all([{ASK}, {STREAM}, sentinel.ask({{ question: " " }}),
          sentinel.listMemories(), sentinel.getDecision("no/such?id")].map(failure))"""
    )

    assert [(error["name"], error["status"]) for error in errors] == [
        ("ModelError", 502),
        ("ModelError", 502),
        ("InputError", 422),
        ("AccessError", 403),
        ("NotFoundError", 404),
    ]
    assert all(error["isOurs"] and error["requestId"] for error in errors)
    assert errors[2]["detail"].startswith("question:")
    assert len(gateway.calls) == 5


@pytest.mark.parametrize("call", [ASK, STREAM], ids=["plain", "streamed"])
async def test_a_dropped_connection_is_retried_and_gives_one_decision(
    tab, gateway, model, asker, call
):
    gateway.faults = [cut_short(stays_open=False), answering(502)]

    answer = await tab.run(f"return {call}")

    decision = answer[-1]["data"] if call == STREAM else answer
    assert await asker.items("/decisions") == [decision]
    assert (len(gateway.calls), len(model.requests)) == (3, 1)
    assert len({sent["idempotency-key"] for sent in gateway.calls}) == 1


async def test_a_stream_that_falls_silent_is_given_up_and_retried(tab, gateway, asker):
    gateway.faults = [cut_short(stays_open=True)]

    events = await tab.run(
        f"""const real = setTimeout;
        window.setTimeout = (then, ms) => real(then, ms === 30000 ? 2500 : ms);
        return {STREAM}"""
    )

    assert await asker.items("/decisions") == [events[-1]["data"]]
    assert len(gateway.calls) >= 2


async def test_retries_obey_retry_after_and_end(tab, gateway):
    gateway.faults = [answering(429, retry_after=1)]
    await tab.run(f"await {ASK}")
    assert gateway.calls[1]["at"] - gateway.calls[0]["at"] >= 1

    gateway.faults = [answering(429, retry_after=3600), *[answering(503)] * 4]
    too_long, still_down = await tab.run(f"return [await failure({ASK}), await failure({ASK})]")

    assert (too_long["name"], too_long["retryAfterSeconds"]) == ("RateLimitError", 3600)
    assert (still_down["code"], still_down["status"]) == ("http_error", 503)
    assert len(gateway.faults) == 1


async def test_a_change_with_no_idempotency_key_is_not_repeated(tab, gateway, admin):
    gateway.faults = [answering(502)]

    error = await tab.run(
        f"{WITH_KEY} return failure(keyed.changeSettings({{ legal_hold: true }}))", key=admin.key
    )

    assert (error["status"], len(gateway.calls)) == (502, 1)


async def test_a_list_is_one_page_or_every_item(tab, admin):
    notes = [{"id": f"N:({number})", "text": f"Note {number}."} for number in range(5)]

    page, items, one, later = await tab.run(
        f"""{WITH_KEY} await keyed.writeMemories({{ memories: given.notes }});
        const query = {{ limit: 2, category: "note", cursor: undefined }};
        await {ASK};
        return [await keyed.listMemories(query), await all(keyed.listMemories(query)),
          await keyed.getMemory("N:(3)"),
          await all(keyed.listDecisions({{ asked_after: new Date(Date.now() + 1e6) }}))]""",
        key=admin.key,
        notes=notes,
    )

    assert (len(page["items"]), bool(page["next_cursor"])) == (2, True)
    assert [item["id"] for item in items] == [note["id"] for note in notes]
    assert (one["text"], later) == ("Note 3.", [])


async def test_an_id_that_a_url_would_drop_is_never_sent(tab, gateway):
    errors = await tab.run(
        """return Promise.all(["..", ".", "", undefined].map((id) =>
          failure((async () => sentinel.getMemory(id))())))"""
    )

    assert ({error["name"] for error in errors}, gateway.calls) == ({"TypeError"}, [])


async def test_a_file_goes_up_as_bytes_and_an_export_comes_back_as_a_response(tab, admin):
    preview, exported = await tab.run(
        f"""{WITH_KEY} await {ASK};
        const file = new Blob(["# Zürich\\n\\nThe office closes in May."]);
        const {{ id }} = await keyed.createImport(file, {{ name: "a & b.md", hold: true }});
        const csv = await keyed.exportDecisions();
        return [JSON.stringify(await keyed.previewImport(id)), await csv.text()]""",
        key=admin.key,
    )

    assert "Zürich" in preview and "a & b.md" in preview
    assert QUESTION in exported
