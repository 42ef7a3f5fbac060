import io
import subprocess
import sys
import zipfile

import pytest

from tests.support.harness import ok, refused
from tests.support.ledger import MARKER

RULE = "Refunds over $500 need two approvers."


async def unpacked(user, folder, **period):
    response = await user.get("/evidence.zip", params=period)
    assert response.status_code == 200, response.text
    zipfile.ZipFile(io.BytesIO(response.content)).extractall(folder)
    return {path.stem for path in folder.glob("decisions/*.json")}


def checked(folder, *checkpoints):
    """As an outsider runs it: with no packages."""
    command = [sys.executable, "-IS", folder / "verify.py", folder, *checkpoints]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
async def ruled(admin, asker, reviewer):
    await admin.write({"id": "POL:7", "text": RULE, "category": "policy"})
    asked = await asker.ask("Should we give refunds over $500 with one approver? ✓\u2028")
    return await reviewer.review(asked["id"], "approve", "The rule is clear.")


async def test_a_pack_holds_what_was_asked_or_reviewed_in_its_period(
    sentinel, admin, asker, reviewer, tmp_path
):
    await admin.write({"id": "POL:7", "text": RULE, "category": "policy"})
    _before, reviewed = [await asker.ask(f"Should refunds {how}?") for how in ("stop", "go on")]
    sentinel.clock.advance(days=2)
    day = sentinel.clock().date().isoformat()
    await reviewer.review(reviewed["id"], "reject")
    asked = await asker.ask("Should refunds over $500 need approvers?")
    sentinel.clock.advance(days=2)
    await asker.ask("Should we repaint?")

    assert await unpacked(admin, tmp_path, since=day, until=day) == {reviewed["id"], asked["id"]}

    index = (tmp_path / "index.html").read_text()
    assert f'href="decisions/{asked["id"]}.html"' in index
    assert "The answer was rejected" in index
    [source] = tmp_path.glob("sources/POL*")
    assert source.read_text() == RULE
    assert source.name in (tmp_path / f"decisions/{asked['id']}.html").read_text()
    assert asked["id"] in (tmp_path / "decisions.csv").read_text()
    assert checked(tmp_path)[0] == 0


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        ("decisions/*.json", '"question":"Should', '"question":"Must', "not what was sealed"),
        ("decisions/*.json", "is clear", "is void", "no event seals its review"),
        ("decisions/*.json", '"actor":"risk-lead"', '"actor":"ceo"', "doesn't have its hash"),
        ("ledger.jsonl", "risk-lead", "ceo", "ledger breaks"),
        ("checkpoint.json", '"head_hash":"', '"head_hash":"0', "doesn't pass through"),
    ],
)
async def test_an_outsider_finds_an_edit(ruled, admin, tmp_path, file, old, new, fault):
    kept = tmp_path / "kept.json"
    kept.write_text((await admin.get("/checkpoint")).text)
    await unpacked(admin, tmp_path, since="2000-01-01")
    assert checked(tmp_path, kept)[0] == 0

    [path] = tmp_path.glob(file)
    path.write_text(path.read_text().replace(old, new))

    status, said = checked(tmp_path, kept)
    assert (status, fault in said) == (1, True), said


async def test_a_pack_keeps_to_its_readers_scopes_and_to_erasure(
    ruled, sentinel, admin, asker, reviewer, tmp_path
):
    await admin.write({"id": "HR-1", "text": f"{MARKER} was dismissed.", "scopes": ["hr"]})
    await admin.ask(f"Should we rehire {MARKER}?")
    ok(await admin.delete("/memories/POL:7"))

    assert await unpacked(reviewer, tmp_path, since="2000-01-01") == {ruled["id"]}

    everything = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert MARKER not in everything
    assert RULE not in everything
    assert not (tmp_path / "ledger.jsonl").exists()
    assert checked(tmp_path) == (
        0,
        "Decisions that match their events: 1. "
        "There is no ledger here, so their place in it was not checked.\n",
    )
    refused(await asker.get("/evidence.zip?since=2000-01-01"), 403)
    assert refused(await admin.get("/evidence.zip?since=May"), 422).startswith("since:")
    refused(await admin.get("/evidence.zip?since=2026-02-01&until=2026-01-01"), 422)


async def test_a_period_with_no_decisions_gives_a_pack_that_says_so(admin, tmp_path):
    assert await unpacked(admin, tmp_path, since="2000-01-01") == set()
    assert "There were none." in (tmp_path / "index.html").read_text()
    assert checked(tmp_path)[0] == 0
