import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.audits.findings import distinct_findings
from sentinel.audits.lineage import EVERY_CHECK, Coverage, compare
from sentinel.audits.pairing import pair_closest
from sentinel.audits.shapes import FindingInput

CHECKS = st.sampled_from("abcd")
CLAIMS = st.lists(st.sampled_from(["port", "open", "22", "KEY", "key", "密", "!"]), max_size=3)
RUNS = st.lists(
    st.builds(FindingInput, check_id=CHECKS, claim=CLAIMS.map(" ".join)), max_size=12
).map(distinct_findings)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(RUNS, RUNS, st.none() | st.frozensets(CHECKS))
def test_the_counts_add_up_to_both_runs_sizes(before, after, checks_run):
    named = frozenset(one.check_id for one in after) | (checks_run or frozenset())
    coverage = Coverage(named, prefixes=EVERY_CHECK if checks_run is None else ())

    found = compare(before, after, coverage)

    counts = found.changes
    assert counts.new + counts.changed + counts.persistent == len(after)
    checked = [one for one in before if checks_run is None or one.check_id in named]
    assert counts.resolved + counts.changed + counts.persistent == len(checked)
    assert len(found.not_checked) == len(before) - len(checked)
    assert len({pair.before.finding_id for pair in found.changed}) == counts.changed
    assert all(pair.before.check_id == pair.after.check_id for pair in found.changed)


def test_the_closest_pair_is_made_first():
    old = ["Port 22 is open on web-1", "Port 22 is open on db-1 to the internet"]
    new = ["Port 22 is open on db-1 to the office", "Port 3389 is open on web-1"]
    assert pair_closest(old, new) == {0: 1, 1: 0}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("CVE-2025-1111 in openssl: upgrade it.", "CVE-2026-2222 in openssl: upgrade it."),
        ("GHSA-jfh8-c2jp-5v3q on web-1", "GHSA-7rjr-3q55-vv33 on web-1"),
        ("Port 22 is open on web-1", "Port 22 is open on web-2"),
        ("Two admins have no MFA.", "The root key is older than a year."),
    ],
)
def test_claims_about_other_things_are_not_paired(old, new):
    assert pair_closest([old], [new]) == {}


def test_claims_without_spaces_are_matched():
    assert pair_closest(["日志未加密", "三名管理员未启用认证"], ["两名管理员未启用认证"]) == {0: 1}


def test_thousands_of_lookalikes_each_find_their_own_parent():
    hosts = random.Random(0).sample(range(3_000), 3_000)
    old = [f"OpenSSL 3.0.1 on host web-{host} is out of date" for host in range(3_000)]
    new = [f"OpenSSL 3.0.2 on host web-{host} is out of date" for host in hosts]
    assert pair_closest(old, new) == dict(enumerate(hosts))
