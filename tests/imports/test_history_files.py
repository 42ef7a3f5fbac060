import gzip
import json
import shutil

import pytest

from sentinel.imports.cells import name_of
from sentinel.schemas import codec
from sentinel.schemas.memory import MemoryInput
from tests.support.imports import document_at, mapping_of, memories_in, skipped_in
from tests.support.shared_data import shared_data

CATEGORIES = {
    "hhs-breach-report.csv": "incident",
    "github-status-incidents.csv": "incident",
    "jira-hadoop-excerpt.csv": "incident",
    "risk-register-tikasathi.xlsx": "finding",
    "risk-register-ssi.csv": "finding",
    "adr-govuk-aws": "decision",
    "policies-tailscale": "policy",
}


def day_of(memory):
    return memory.occurred_at and memory.occurred_at.date().isoformat()


@pytest.mark.parametrize("name", CATEGORIES)
def test_a_real_file_reads_as_a_person_would_read_it(name):
    expected = json.loads(shared_data("history/expected.json").read_bytes())[name]
    path = shared_data(f"history/{name}")

    memories = memories_in(path)

    assert len(memories) == expected["records"]
    assert len({memory.id for memory in memories}) == len({memory.text for memory in memories})
    assert {memory.category for memory in memories} == {CATEGORIES[name]}
    days = sorted(filter(None, map(day_of, memories))) or [None]
    assert (days[0], days[-1]) == (expected["earliest"], expected["latest"])
    date_column = mapping_of(path).columns.get("date", "")
    assert name_of(date_column) == name_of(expected["date_column"] or "")
    for spot in expected["spot"]:
        phrases = [spot["contains"], *spot.get("also_accept", [])]
        holders = [each for each in memories if any(phrase in each.text for phrase in phrases)]
        assert [day_of(each) for each in holders] == [spot["occurred_on"]]


@pytest.mark.parametrize("name", ["adr-govuk-aws", "policies-tailscale"])
def test_a_folder_gives_the_same_memories_from_another_place(name, tmp_path):
    original = shared_data(f"history/{name}")
    shutil.copytree(original, tmp_path / "downloads" / "latest")

    assert memories_in(tmp_path) == memories_in(original)


def test_only_the_wholly_superseded_decision_says_that_it_is():
    paths = sorted(shared_data("history/adr-govuk-aws").glob("*.md"))

    assert [path.name[:4] for path in paths if document_at(path).state == "superseded"] == ["0004"]


def test_what_is_left_out_of_the_whole_folder_is_listed():
    sheet = "risk-register-tikasathi.xlsx, sheet"

    assert set(skipped_in(shared_data("history"))) == {
        "expected.json",
        f"{sheet} Scale and Key",
        *(f"{sheet} Risk Register, row {row}" for row in (1, 43, 44)),
    }


def test_memories_in_their_own_shape_pass_through_exactly():
    path = shared_data("recall/nist-controls/memories.jsonl.gz")
    lines = gzip.decompress(path.read_bytes()).splitlines()

    assert memories_in(path) == [codec.decode(line, MemoryInput) for line in lines]
