import json

from sentinel.evaluation.decisions import replay_reviewed, summarise
from tests.support.model import assessment, citation, citing_history, history_shown

POLICY = {"id": "POL-7", "text": "Refunds over $500 need two approvers.", "risk_level": "HIGH"}


def json_lines(path, *rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


async def test_recall_is_scored_on_labelled_questions(command, admin, tmp_path):
    await admin.write(POLICY, {"id": "MENU", "text": "Soup is served on Mondays."})
    found = {"question": "Who approves refunds?", "relevant": ["POL-7"], "kind": "easy"}
    file = json_lines(tmp_path / "q.jsonl", found, found | {"relevant": ["GONE"], "kind": "hard"})

    lines = command("eval", "recall", file).splitlines()

    assert [line.split() for line in lines[1:]] == [
        ["2", "0.500", "0.500", "all"],
        ["1", "1.000", "1.000", "easy"],
        ["1", "0.000", "0.000", "hard"],
    ]


def test_a_checker_is_scored_with_false_accepts_and_rejects_apart(command, tmp_path):
    pair = {"source": POLICY["text"], "claim": POLICY["text"], "supported": True}
    wrong = pair | {"claim": "Refunds over $900 need two approvers."}
    file = json_lines(tmp_path / "p.jsonl", pair, wrong, wrong | {"supported": False})

    shown = " ".join(command("eval", "support", file).split())

    assert "Balanced accuracy 75.0% False accepts 0 of 1 False rejects 1 of 2" in shown


async def test_the_command_compares_the_precedent_engine_with_reviewers(command, admin, asker):
    await admin.write(POLICY)
    assert "nothing to compare" in command("eval", "decisions")
    await admin.review((await asker.ask("Should refunds need two approvers?"))["id"], "approve")

    assert "100.0% of 1" in command("eval", "decisions", "--namespace", "acme")


async def test_a_replay_sees_only_its_own_time_and_writes_nothing(model, sentinel, admin, asker):
    await admin.write(POLICY)
    model.says(citing_history(risk_level="HIGH"))
    decisions = [
        await asker.ask("Should refunds need two approvers?", facts={"n": n}) for n in range(4)
    ]
    await admin.review(decisions[0]["id"], "approve")
    await admin.review(decisions[1]["id"], "correct", correction={"risk_level": "CRITICAL"})
    await admin.review(decisions[2]["id"], "reject")
    await admin.write(
        POLICY | {"text": "Refunds need no approvers."}, {"text": "Refunds are rare."}
    )
    events_before = await sentinel.sql("SELECT event_count FROM namespaces WHERE name = $1")
    cited = [citation("POL-7", POLICY["text"]), citation("POL-8", "Made up.")]
    model.says(assessment(risk_level="HIGH", citations=cited))

    services = sentinel.services
    report = summarise([one async for one in replay_reviewed(services.decider, "acme", 10)])

    assert history_shown(model.requests[-1]) == {"POL-7": POLICY["text"]}
    assert (report.replayed, report.agreement, report.rated_too_low) == (3, 0.5, 0.5)
    assert (report.rejected_rating_repeated, report.citation_failure_rate) == (1, 0.5)
    assert report.outcome_agreement == 1
    assert report.citation_failures == {"unknown_id": 3}
    assert await sentinel.sql("SELECT event_count FROM namespaces WHERE name = $1") == events_before
