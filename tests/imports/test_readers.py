import gzip
import subprocess
import sys
import zipfile

import pytest

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.files import MIB
from sentinel.imports.options import ImportOptions
from sentinel.schemas import codec
from tests.support.imports import (
    memories_in,
    read_path,
    skipped_in,
    write,
    write_pdf,
    write_workbook,
)


def test_a_folder_lists_what_it_leaves_out(tmp_path):
    folder = tmp_path / "history"
    for name, content in {
        "a/b.md": "# Kept",
        "logo.png": "x",
        "empty.md": " ",
        ".git/x.md": "x",
    }.items():
        write(folder / name, content)
    write_pdf(folder / "scan.pdf", [[]])
    (folder / "link.md").symlink_to(write(tmp_path / "private.md", "# Private"))

    assert [each.text for each in memories_in(folder)] == ["Kept"]
    assert set(skipped_in(folder)) == {"logo.png", "empty.md", ".git", "scan.pdf", "link.md"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", "x", "Not a kind of file"),
        ("a.csv", "", "empty"),
        ("a.jsonl", "oops", "Not valid JSON"),
        ("a.xlsx", "<html>", "Not a readable Excel"),
        ("a.docx", "oops", "Not a readable Word"),
        ("a.pdf", "oops", "Not a readable PDF"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}\n' * 99, mtime=0)[:-9], "Can't be read"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(tmp_path, name, content, cause):
    with pytest.raises(InvalidInputError, match=f"^{name}: .*{cause}"):
        next(read_path(write(tmp_path / name, content), ImportOptions()))


def test_gzip_that_expands_too_far_is_refused(tmp_path):
    with pytest.raises(TooLargeError, match="Expands to more than 32 MiB"):
        memories_in(write(tmp_path / "a.csv.gz", gzip.compress(b"a" * MIB) * 33))


@pytest.mark.parametrize("name", ["a.xlsx", "a.docx"])
def test_an_archive_that_expands_too_far_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part.xml", b"a" * 33 * MIB)

    with pytest.raises(TooLargeError, match="Expands"):
        memories_in(tmp_path / name)


def test_a_sheet_with_one_far_off_cell_is_refused(tmp_path):
    path = write_workbook(
        tmp_path / "a.xlsx", {"A": [["Title"]]}, lambda book: book["A"].cell(2_000, 16_000, "x")
    )

    with pytest.raises(TooLargeError, match="20,000,000 cells"):
        memories_in(path)


def test_text_too_long_for_a_memory_is_reported(tmp_path):
    long = "word " * 200_001

    assert (
        "text:" in skipped_in(write(tmp_path / "a.csv", f"Title\n{long}\nFlood"))["a.csv, line 2"]
    )
    with pytest.raises(TooLargeError, match="1,000,000 characters"):
        memories_in(write(tmp_path / "a.md", long))


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "Title\nA\nB\n"), ("a.jsonl", '{"text":"a"}')]
)
def test_progress_runs_from_none_to_all(tmp_path, name, text):
    source = next(read_path(write(tmp_path / name, text), ImportOptions()))
    at_first = source.fraction_read()

    list(source.records)

    assert (at_first, source.fraction_read()) == (0, 1)


@pytest.mark.parametrize("field", ["timezone", "encoding"])
def test_an_unknown_zone_or_encoding_is_refused(field):
    with pytest.raises(InvalidInputError, match=field):
        codec.convert({field: "nowhere"}, ImportOptions)


def test_importing_the_package_loads_no_reader():
    heavy = {"pypdfium2", "pdfplumber", "docx", "lxml", "python_calamine", "numpy", "chardet"}
    code = "import sys, sentinel.imports.readers; print(*sys.modules)"

    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )

    assert heavy.isdisjoint(loaded.stdout.split())
