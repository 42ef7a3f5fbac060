import json

import pytest

from sentinel.audits.sarif import read_sarif
from sentinel.audits.shapes import MAX_FINDINGS
from sentinel.errors import InvalidInputError
from sentinel.schemas.fields import MAX_BODY_BYTES
from sentinel.schemas.json_values import refuse_too_many_values
from tests.support.audits import changes, counts, post_run
from tests.support.harness import ok


def read(document):
    return read_sarif(json.dumps(document).encode())


def log(*results, tool="scan", rules=None, **run):
    driver = {"name": tool, "rules": rules, "semanticVersion": "1.0"}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results, **run}]}


def errors_in(*files, level="error", kind="toolConfigurationNotifications"):
    places = [{"physicalLocation": {"artifactLocation": {"uri": file}}} for file in files]
    return [{"executionSuccessful": True, kind: [{"level": level, "locations": places}]}]


def result(rule, text="A query is built from input.", line=1, file="app.py", code=None, **more):
    region = {"startLine": line, "snippet": {"text": code}}
    place = {"artifactLocation": {"uri": file}, "region": region}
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

    [only] = read(document).findings

    assert (only.check_id, only.severity) == ("CodeQL/py/sql-injection", "critical")
    assert only.claim == "name reaches {query}. (in db.py)"


def test_only_live_problems_are_findings():
    report = read(
        log(
            result("passed", kind="pass"),
            result("irrelevant", kind="notApplicable"),
            result("fixed", baselineState="absent"),
            result("waived", suppressions=[{"kind": "inSource"}]),
            result("contested", suppressions=[{"kind": "external", "status": "rejected"}]),
            result("plain", suppressions=[], level="error", locations=[]),
        )
    )

    found = [(one.check_id, one.severity) for one in report.findings]
    assert found == [("scan/contested", "warning"), ("scan/plain", "error")]
    assert report.coverage.ran("scan/passed")
    assert not report.coverage.ran("scan/irrelevant")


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
        read(document)


@pytest.mark.parametrize(
    "failure",
    [
        {"invocations": errors_in("app.py")},
        {"invocations": errors_in(kind="toolExecutionNotifications")},
    ],
)
@pytest.mark.parametrize("named", [{}, {"checks_run": ["scan/sqli"]}])
async def test_a_tool_that_reports_an_error_and_no_results_resolves_nothing(admin, failure, named):
    await post_run(admin, sarif=log(result("sqli", level="error")))

    failed = await post_run(admin, sarif=log(**failure), **named)

    assert (counts(failed), failed["incomplete"]) == ({}, True)
    assert len((await changes(admin, failed))["not_checked"]) == 1
    assert ok(await admin.get(f"/audits/{failed['id']}/checks"))["compliance"]["rate"] == 0


async def test_findings_in_a_file_that_could_not_be_read_stay_open(admin):
    kept = result("xss", "Markup is not escaped.", file="page.py")
    await post_run(admin, sarif=log(result("sqli"), result("sqli", file="db.py"), kept))

    second = await post_run(admin, sarif=log(kept, invocations=errors_in("file:///src/app.py")))
    third = await post_run(admin, sarif=log(kept, invocations=errors_in("app.py", level="warning")))

    assert counts(second) == {"persistent": 2, "resolved": 1}
    assert (await changes(admin, second))["resolved"][0]["claim"].endswith("(in db.py)")
    assert (counts(third), third["incomplete"]) == ({"persistent": 1, "resolved": 1}, False)


@pytest.mark.parametrize(
    ("properties", "level"),
    [
        ({"cvssv3_baseScore": 9.8, "cvssv2_severity": "HIGH"}, "CRITICAL"),
        ({"cvssv2_score": 10, "cvssv3_baseScore": "7.5"}, "HIGH"),
        ({"cvssV3_baseSeverity": "LOW", "cvssv3_exploitabilityScore": 9.1}, "LOW"),
        ({"cvss": {"v3.1": {"version": 3.1, "baseScore": 9.0}}}, "CRITICAL"),
        ({"cvss_score": 7.1, "security-severity": "2.0"}, "LOW"),
        ({"security-severity": "High"}, "HIGH"),
        ({"cvss": "CVSS:3.1/AV:N/AC:L", "security-severity": "nan"}, "MEDIUM"),
    ],
)
def test_a_score_among_a_rules_properties_outranks_the_results_level(properties, level):
    rules = [{"id": "CVE-2026-1", "properties": properties}]
    [only] = read(log(result("CVE-2026-1", level="warning"), rules=rules)).findings
    assert only.risk_level == level


@pytest.mark.parametrize(
    ("message", "code", "stored"),
    [
        ("Possible hardcoded password: 'hunter2'", None, "Possible hardcoded password: '[hidden]'"),
        ("Possible hardcoded password: 'it's me'", None, "Possible hardcoded password: '[hidden]'"),
        ("Found `sk_9fQ2x` here.", 'key = "sk_9fQ2x"', "Found `[hidden]` here."),
        ("ghp_A1b2C3d4 is live.", "ghp_A1b2C3d4\n", "[hidden] is live."),
    ],
)
def test_the_secret_that_a_rule_found_is_not_in_its_claim(message, code, stored):
    rules = [{"id": "B105", "properties": {"tags": ["external/cwe/cwe-259"]}}]
    [only] = read(log(result("B105", message, code=code), rules=rules)).findings
    assert only.claim == f"{stored} (in app.py)"


def test_a_log_of_the_most_findings_is_within_the_limit_on_values():
    results = [result("sqli", file=f"{number}.py") for number in range(MAX_FINDINGS)]

    refuse_too_many_values(json.dumps(log(*results)), MAX_BODY_BYTES)
    assert len(read(log(*results)).findings) == MAX_FINDINGS
