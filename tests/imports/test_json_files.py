import gzip
import json

import pytest
from msgspec import Struct

from sentinel.errors import InvalidInputError
from sentinel.imports.json_lines import read_json_lines
from tests.support.imports import memories_in, skipped_in, write


class Query(Struct):
    text: str


def test_struct_lines_are_read_plain_or_gzipped(tmp_path):
    lines = b'{"text": "a"}\n\n{"text": "b"}\n'

    for content in (lines, gzip.compress(lines)):
        assert list(read_json_lines(write(tmp_path / "q", content), Query)) == [
            Query("a"),
            Query("b"),
        ]
    with pytest.raises(InvalidInputError, match="q, line 4: text: Must be text"):
        list(read_json_lines(write(tmp_path / "q", lines + b'{"text": 1}'), Query))


def test_a_bad_memory_is_skipped_with_its_line_and_field(tmp_path):
    lines = [
        *(b'{"id": "A", "text": " Kept  as is "}', b'{"text": "a\\u0000"}', b'{"text": "\\ud800"}'),
        *(b'{"text": "a", "category": "x"}', b"{oops", b'{"text": "\xff"}', b"[]"),
    ]
    path = write(tmp_path / "m.jsonl", b"\n".join(lines))

    skipped = skipped_in(path)

    assert [(each.id, each.text) for each in memories_in(path)] == [("A", " Kept  as is ")]
    assert list(skipped) == [f"m.jsonl, line {number}" for number in range(2, 8)]
    assert [reason.split(":")[0] for reason in skipped.values()][:3] == ["text", "text", "category"]


def test_a_misspelt_scopes_field_never_imports_unscoped(tmp_path):
    path = write(tmp_path / "m.jsonl", '{"text": "Secret", "scope": ["hr"], "author": "hr-lead"}')

    assert "scope: This is an unknown field" in skipped_in(path)["m.jsonl, line 1"]


def test_scopes_are_added_to_a_memorys_own_and_none_leaves_them_alone(tmp_path):
    batch = {"memories": [{"text": "a", "scopes": ["hr"]}, {"text": "b"}]}
    path = write(tmp_path / "m.json", json.dumps(batch))

    assert [each.scopes for each in memories_in(path, scopes=["eu"])] == [["hr", "eu"], ["eu"]]
    assert [each.scopes for each in memories_in(path, scopes=[])] == [["hr"], None]


def test_a_wrapped_and_nested_export_is_read_like_a_table(tmp_path):
    paragraph = {"type": "paragraph", "content": [{"type": "text", "text": "It stopped."}]}
    fields = {
        "summary": "Backups failed\0",
        "created": "2026-10-21T09:12:00.000+0200",
        "priority": {"self": "https://tracker.example/2", "name": "High"},
        "description": {"type": "doc", "content": [paragraph]},
        "labels": ["backup", "billing"],
        "comments": [{"author": {"name": "dba-lead"}, "body": "Restored"}],
        "cost": float("nan"),
    }
    export = {"total": 1, "issues": [{"id": "10231", "key": "SEC-12", "fields": fields}, 7]}
    path = write(tmp_path / "jira.json", json.dumps(export, indent=2))

    [memory] = memories_in(path)

    assert (memory.id, memory.risk_level) == ("SEC-12", "HIGH")
    assert memory.text.split("\n") == [
        *("Backups failed", "It stopped.", "Key: SEC-12.", "Created: 2026-10-21 07:12 UTC."),
        *("Priority: High.", "Comments: Author: dba-lead; Body: Restored.", "Id: 10231."),
        "Labels: backup, billing.",
    ]
    assert skipped_in(path) == {"jira.json, item 2": "Not a JSON object"}


@pytest.mark.parametrize(
    "text",
    [
        '[{"title": "Flood"}, {"title": "Fire", "site": "Pune"}]',
        '{"title": "Flood"}\n{"title": "Fire", "site": "Pune"}\n',
        '{"data": {"risks": [{"title": "Flood"}, {"title": "Fire", "site": "Pune"}]}}',
        '{"R1": {"title": "Flood"}, "R2": {"title": "Fire", "site": "Pune"}}',
    ],
)
def test_records_are_found_in_each_usual_layout(tmp_path, text):
    flood, fire = memories_in(write(tmp_path / "export.json", text))

    assert flood.text.startswith("Flood")
    assert "Site: Pune." in fire.text


def test_broken_json_is_refused_with_its_line(tmp_path):
    with pytest.raises(InvalidInputError, match="json: Not valid JSON at line 2"):
        memories_in(write(tmp_path / "a.json", '[{"title": "Flood"},\n oops]'))


def test_a_displayed_local_time_gives_way_to_its_value_in_utc(tmp_path):
    opened = {"display_value": "03/04/2026 10:00:00", "value": "2026-04-03 09:00:00"}
    ticket = {"number": "INC0041009", "short_description": "VPN down", "opened_at": opened}
    path = write(tmp_path / "incident.json", json.dumps({"result": [ticket]}).encode())

    [memory] = memories_in(path)

    assert memory.occurred_at.isoformat() == "2026-04-03T09:00:00+00:00"


def test_a_file_or_a_line_of_too_many_values_is_not_decoded(tmp_path):
    lines = b'{"text": "a"}\n{"text": "b", "tags": [%s1]}' % (b"1," * 2**20)

    assert "more than 1,048,576 values" in str(skipped_in(write(tmp_path / "a.jsonl", lines)))
    with pytest.raises(InvalidInputError, match="more than 4,194,304 values"):
        memories_in(write(tmp_path / "a.json", b"[%s[]]" % (b"[]," * 2**21)))
