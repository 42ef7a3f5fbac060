import json
import secrets

import httpx
import pytest


@pytest.mark.slow
def test_a_teams_bank_is_imported_once_with_its_dates_and_tags(command, hindsight):
    bank = f"team-{secrets.token_hex(4)}"
    items = [
        {"document_id": "usb", "content": "USB drives are banned.", "timestamp": "unset"},
        {
            "document_id": "notes/outage 1?.md",
            "content": "The gateway failed for an hour.",
            "timestamp": "2024-03-05T10:00:00Z",
            "context": "On call",
            "tags": ["payments"],
        },
    ]
    path = f"{hindsight.url}/v1/default/banks/{bank}/memories"
    httpx.post(path, json={"items": items}, timeout=60).raise_for_status()
    run = ("import-bank", bank, "-n", "acme", "--url", hindsight.url, "--json")

    preview = json.loads(command(*run, "--dry-run", "--scope", "ops"))
    first, again = (json.loads(command(*run)) for _ in range(2))

    outage, usb = preview["sources"][0]["samples"]
    assert (usb["id"], usb["text"], usb["occurred_at"]) == (
        f"{bank}:usb",
        items[0]["content"],
        None,
    )
    assert outage["occurred_at"] == "2024-03-05T10:00:00Z"
    assert (outage["context"], outage["tags"], outage["scopes"]) == (
        "On call",
        ["payments"],
        ["ops"],
    )
    assert (first["created"], again["created"], again["unchanged"]) == (2, 0, 2)
    assert "no bank named 'absent'" in command.fails("import-bank", "absent", *run[2:])
