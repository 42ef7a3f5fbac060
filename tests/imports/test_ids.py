import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.imports.ids import family_of
from tests.support.imports import memories_in, write

DATED = "ID,Date,Title,Status\n"
UNDATED = "ID,Risk,Status\n"


def ids_by_title(path, **options):
    return {each.text.split("\n")[0]: each.id for each in memories_in(path, **options)}


async def titles_after(doors, path):
    await doors.paths(path)
    return sorted(one["text"].split("\n")[0] for one in await doors.admin.items("/memories"))


@pytest.mark.parametrize(
    "name",
    [
        *("Risks (1)", "risks - Copy", "Copy of risks", "risks_2026-03-04T09_30_00+0100"),
        *("20260304 risks", "Risks March 2026 v2", "risks-2026-Q1-final (2)"),
        *("Risks FY26", "risks_FY2026-27"),
    ],
)
def test_editions_of_a_file_are_one_family(name):
    assert family_of(name) == "risks"


def test_numbered_places_are_not_editions():
    assert family_of("site-1") != family_of("site-2")


def test_a_newer_export_keeps_the_ids_of_its_rows(tmp_path):
    old = DATED + "1,2026-01-13,Flood,Open\n2,2026-01-14,Fire,Open\n3,2026-01-15,Fraud,Open\n"
    new = DATED + "4,2026-02-13,Theft,Open\n3,2026-01-15,Fraud,Open\n1,2026-01-13,Deluge,Closed\n"

    before = memories_in(write(tmp_path / "a" / "export.csv", old))
    after = memories_in(write(tmp_path / "b" / "export (1).csv", new))

    assert (after[1], after[2].id) == (before[2], before[0].id)
    assert after[0].id not in {each.id for each in before}


def test_rows_without_a_key_keep_their_ids_when_renumbered(tmp_path):
    old = "#,Date,Title,Status\n1,2026-01-13,Flood,Open\n2,2026-01-14,Fire,Open\n"
    new = "#,Date,Title,Status\n1,2026-01-14,Fire,Closed\n"

    before = ids_by_title(write(tmp_path / "log.csv", old))

    assert ids_by_title(write(tmp_path / "log.csv", new)) == {"Fire": before["Fire"]}


@pytest.mark.parametrize(
    ("one", "other", "other_name"),
    [
        (UNDATED + "R1,Flood,Open", UNDATED + "R1,Fraud,Open", "risks.csv"),
        (DATED + "1,2026-01-13,Flood,Open", DATED + "1,2026-02-14,Flood,Open", "risks.csv"),
        (DATED + "1,2026-01-13,Flood,Open", DATED + "1,2026-01-13,Flood,Shut", "vendors.csv"),
        (DATED + "INC-2041,2026-01-13,Flood,", DATED + "INC-2041,2025-05-20,Fraud,", "risks.csv"),
    ],
)
async def test_one_number_in_unrelated_files_is_two_memories(
    doors, tmp_path, one, other, other_name
):
    paths = [write(tmp_path / "a" / "risks.csv", one), write(tmp_path / "b" / other_name, other)]

    assert len({memories_in(path)[0].id for path in paths}) == 2
    assert [len(await titles_after(doors, path)) for path in paths * 2] == [1, 2, 2, 2]


async def test_what_is_stored_tells_a_reworded_row_from_another_teams(doors, tmp_path):
    ours = UNDATED + "R1,Flood,Open\nR2,Fire,Open\nR3,Fraud,Open\n"
    theirs = UNDATED + "R1,Strike,Open\nR2,Theft,Open\n"
    await titles_after(doors, write(tmp_path / "risks.csv", ours))
    await titles_after(doors, write(tmp_path / "risks.csv", theirs))

    titles = await titles_after(
        doors, write(tmp_path / "risks.csv", ours.replace("Flood", "Deluge"))
    )

    assert titles == ["Deluge", "Fire", "Fraud", "Strike", "Theft"]


async def test_files_alike_in_name_number_and_date_do_not_overwrite_each_other(doors, tmp_path):
    await titles_after(doors, write(tmp_path / "risks.csv", DATED + "1,2026-01-13,Flood,Open"))

    titles = await titles_after(
        doors, write(tmp_path / "risks.csv", DATED + "1,2026-01-13,Fraud,Open")
    )

    assert titles == ["Flood", "Fraud"]


async def test_a_files_own_key_is_in_the_text_and_becomes_the_id_when_free(doors, tmp_path):
    await titles_after(doors, write(tmp_path / "log.csv", DATED + "INC-2041,2026-01-13,Flood,Open"))

    assert "ID: INC-2041." in (await doors.admin.memory("INC-2041"))["text"]


def test_a_source_name_fixes_ids_whatever_the_file_is_called(tmp_path):
    path = write(tmp_path / "anything.csv", UNDATED + "R1,Flood,Open")

    assert ids_by_title(path, source_name="pune") == {"Flood": "pune:R1"}


def test_a_folder_gives_its_latest_edition_first(tmp_path):
    for name, status in [("log", "Open"), ("log (2)", "Fixed"), ("log (10)", "Closed")]:
        write(tmp_path / f"{name}.csv", f"{DATED}1,2026-01-13,Flood,{status}")

    assert "Closed" in memories_in(tmp_path)[0].text


ROW = st.tuples(
    st.sampled_from(["", "1", "R1", "r1", "#1", "é"]),
    st.sampled_from(["", "2026-01-13", "2026-01-14", "2026-01-14 09:00"]),
    st.sampled_from(["Flood", "Fire", "fire"]),
    st.sampled_from(["Open", "Closed"]),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(ROW, min_size=1, max_size=8), st.randoms())
def test_rows_share_an_id_only_if_identical_in_whatever_order(tmp_path_factory, rows, random):
    path = tmp_path_factory.mktemp("ids") / "log.csv"

    def texts_by_id():
        memories = memories_in(write(path, DATED + "\n".join(map(",".join, rows))))
        return {each.id: each.text for each in memories}

    before = texts_by_id()
    random.shuffle(rows)

    assert len(before) == len(set(rows))
    assert texts_by_id() == before
