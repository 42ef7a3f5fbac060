import pytest

from sentinel.audits.sarif import read_sarif
from sentinel.errors import InvalidInputError
from tests.support.audits import counts, post_run


def log(*results, tool="scan", rules=None, **run):
    driver = {"name": tool, "rules": rules, "semanticVersion": "1.0"}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results, **run}]}


def result(rule, text="A query is built from input.", line=1, **more):
    place = {"artifactLocation": {"uri": "app.py"}, "region": {"startLine": line}}
    message = {"text": text}
    return {"ruleId": rule, "message": message, "locations": [{"physicalLocation": place}]} | more


async def test_a_result_that_moves_down_its_file_is_persistent(admin):
    await post_run(admin, sarif=log(result("sqli", line=10)))
    second = await post_run(admin, sarif=log(result("sqli", line=14), result("sqli", line=30)))

    assert counts(second) == {"persistent": 1}
    assert second["findings"][0]["evidence"] == "app.py:14\napp.py:30"


async def test_a_tool_that_lists_only_rules_that_fired_resolves_its_own_findings(admin):
    await post_run(admin, sarif=log(result("sqli"), rules=[{"id": "sqli"}]))
    assert counts(await post_run(admin, sarif=log(tool="other"))) == {}
    assert counts(await post_run(admin, sarif=log(rules=[]))) == {"resolved": 1}


async def test_a_rule_that_was_left_out_or_disabled_resolves_nothing(admin):
    await post_run(admin, sarif=log(result("sqli"), result("xss"), result("eval")))
    rules = [{"id": "sqli"}, {"id": "xss", "defaultConfiguration": {"enabled": False}}]
    assert counts(await post_run(admin, sarif=log(rules=rules))) == {"resolved": 1}


def test_rules_messages_and_files_are_followed_through_their_indexes():
    rule = {
        "id": "py/sql-injection",
        "messageStrings": {"default": {"text": "{0} reaches {{query}}."}},
        "properties": {"security-severity": "9.8"},
    }
    found = {
        "rule": {"index": 0, "toolComponent": {"index": 0}},
        "message": {"id": "default", "arguments": ["name"]},
        "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}}}],
    }
    document = log(found, tool="CodeQL", artifacts=[{"location": {"uri": "db.py"}}])
    document["runs"][0]["tool"]["extensions"] = [{"name": "queries", "rules": [rule]}]

    [only], _ = read_sarif(document)

    assert (only.check_id, only.severity) == ("CodeQL/py/sql-injection", "critical")
    assert only.claim == "name reaches {query}. (in db.py)"


def test_only_live_problems_are_findings():
    findings, coverage = read_sarif(
        log(
            result("passed", kind="pass"),
            result("irrelevant", kind="notApplicable"),
            result("fixed", baselineState="absent"),
            result("waived", suppressions=[{"kind": "inSource"}]),
            result("contested", suppressions=[{"kind": "external", "status": "rejected"}]),
            result("plain", suppressions=[], level="error", locations=[]),
        )
    )

    found = [(one.check_id, one.severity) for one in findings]
    assert found == [("scan/contested", "warning"), ("scan/plain", "error")]
    assert coverage.ran("scan/passed")
    assert not coverage.ran("scan/irrelevant")


@pytest.mark.parametrize(
    "document",
    [
        {},
        log() | {"version": "1.0.0"},
        log() | {"runs": []},
        log(results=None),
        log(invocations=[{"executionSuccessful": False}]),
        log({"message": "not an object"}),
    ],
)
def test_a_failed_or_broken_log_is_refused(document):
    with pytest.raises(InvalidInputError, match=r"^sarif: "):
        read_sarif(document)
