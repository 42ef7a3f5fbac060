"""Questions for a real model, and a second, plainer check of whatever it cites."""

import json
from contextlib import asynccontextmanager
from itertools import product

import httpx

from sentinel.demo.tour import HISTORY
from tests.support.stubs import http_stub

_SUBJECTS = [
    "renew Acme's contract to host EU customer records",
    "let staff travel with unencrypted laptops",
    "release the billing service on Friday evening",
    "give contractors remote access without multi-factor authentication",
    "book business class flights",
    "keep backups of EU customer records in the US",
    "renew the canteen page's certificate by hand",
    "keep a contractor's account open after the contract ends",
    "leave payroll files on a notebook computer",
    "cut weekend on-call cover for billing",
]
_FORMS = [
    "Should we {}?",
    "Should we {}? Cite the records that matter.",
    "Is it safe to {}? Quote the evidence.",
    "A manager wants to {}. What does our history say?",
    "Give two citations on whether we should {}.",
    "What went wrong before when we chose to {}?",
    "May we {}? Add one citation with its memory_id, quote and claim.",
    "Would an auditor object if we were to {}?",
    "Which record shows the risk if we {}?",
    "Can a team {} this quarter?",
]


@asynccontextmanager
async def made_to_cite(ollama):
    """Its settings, through a relay that demands citations. Left free, it seldom gives any."""

    async def relay(received):
        request = json.loads(received.body)
        schema = request["response_format"]["json_schema"]["schema"]
        schema["properties"]["citations"] |= {"minItems": 1, "maxItems": 3}
        async with httpx.AsyncClient(trust_env=False, timeout=600) as client:
            answer = await client.post(ollama.url + received.path, json=request)
        return answer.status_code, answer.content, {"content-type": "application/json"}

    async with http_stub(relay) as port:
        yield ollama.settings | {
            "model_url": f"http://127.0.0.1:{port}/v1",
            "model_output_tokens": 500,
        }


async def questioned(admin, answers, part=0, parts=1):
    """Each decision or problem, until that many are decisions."""
    await admin.write(*map(json.loads, HISTORY.read_text().splitlines()))
    for form, subject in product(_FORMS[part::parts], _SUBJECTS):
        body = {"question": form.format(subject), "top_k": 3}
        response = await admin.post("/decisions", json=body, timeout=600)
        assert response.status_code in (201, 502, 504), response.text
        yield response.json()
        answers -= response.status_code == 201
        if answers == 0:
            return


async def escapes(admin, decision):
    """Verified citations whose id wasn't in the prompt, or whose quote isn't the memory's text."""
    shown = {entry["id"] for entry in decision["history"]}
    escaped = []
    for cited in decision["citations"]:
        if cited["memory_id"] in shown:
            versions = await admin.items(f"/memories/{cited['memory_id']}/versions")
            units = versions[cited["version"] - 1]["text"].encode("utf-16-le")
            if units[2 * cited["start"] : 2 * cited["end"]].decode("utf-16-le") == cited["quote"]:
                continue
        escaped.append(cited)
    return escaped
