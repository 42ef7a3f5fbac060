import json
import secrets

import httpx
import pytest


@pytest.mark.slow
def test_a_teams_bank_is_imported_once_with_its_dates_and_tags(command, hindsight):
    bank = f"team-{secrets.token_hex(4)}"
    items = [
        {"document_id": "POL-7", "content": "USB drives are banned.", "timestamp": "unset"},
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

    usb, outage = preview["sources"][0]["samples"]
    assert outage["id"].startswith(f"{bank}:doc.") and "outage" not in outage["id"]
    assert (usb["id"], usb["text"], usb["occurred_at"]) == (
        f"{bank}:POL-7",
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


@pytest.mark.slow
def test_a_document_under_the_id_of_an_earlier_release_keeps_it(command, hindsight, tmp_path):
    bank, text = f"team-{secrets.token_hex(4)}", "USB drives are banned."
    path = f"{hindsight.url}/v1/default/banks/{bank}/memories"
    items = [{"document_id": "usb.md", "content": text}]
    httpx.post(path, json={"items": items}, timeout=60).raise_for_status()
    earlier = tmp_path / f"{bank}.jsonl"
    earlier.write_text(json.dumps({"id": f"{bank}:usb.md", "text": "Ask first.", "scopes": []}))
    command("import", str(earlier), "-n", "acme")

    run = ("import-bank", bank, "-n", "acme", "--url", hindsight.url, "--json")
    result = json.loads(command(*run))

    assert (result["created"], result["changed"]) == (0, [f"{bank}:usb.md"])
