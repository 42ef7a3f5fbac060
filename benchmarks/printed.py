"""How much of a Markdown handbook survives being printed to PDF and saved as Word.

python -m benchmarks.printed [FOLDER] [--keep DIR] [--skip-questions] [--misses]

Each copy has a running header and page numbers. "Whole" is the share of the sentences, items and
rows of the web page that was printed that come back as one clause with the same letters and
digits, and "in place" the share that also keep their heading and lead-in.
"Shown" is from `sentinel eval answers`.
Needs Chromium, its driver and LibreOffice.
"""

import argparse
import html
import math
import re
import tempfile
from pathlib import Path

import msgspec
from markdown_it import MarkdownIt

from sentinel.db.embedded import embedded_postgres
from sentinel.evaluation.answers import AnswersReport
from sentinel.imports.documents import read_document
from sentinel.imports.files import InputFile
from sentinel.imports.options import ImportOptions
from sentinel.settings import Settings
from sentinel.text.clauses import split_clauses
from tests.support.command import Command
from tests.support.printing import convert, print_with_chromium, save_as_word
from tests.support.shared_data import ROOT

FORMATS = ("html", "word", "chromium-pdf", "libreoffice-pdf")
# Printing fetches nothing, and a site generator's tags are no part of the page.
NOT_PRINTED = re.compile(r"<(iframe|script)\b.*?</\1>|<img\b[^>]*>", re.DOTALL)
TEMPLATE_TAG = re.compile(r"\{%.*?%\}")


def text_of(path):
    return read_document(InputFile(path), ImportOptions()).text


def write_page(source, page):
    title, _, body = text_of(source).partition("\n")
    body = TEMPLATE_TAG.sub(lambda tag: "" if "\n" in body[tag.start() - 1] else "link", body)
    body = NOT_PRINTED.sub("", MarkdownIt("commonmark").enable("table").render(body))
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(
        f'<!doctype html><meta charset="utf-8"><h1>{html.escape(title)}</h1>'
        + body.replace("<table>", '<table border="1" cellspacing="0" cellpadding="4">'),
        encoding="utf-8",
    )
    return page


def print_copies(sources, folder):
    if not (folder / FORMATS[-1]).exists():
        pages = [
            write_page(source, folder / "html" / f"{name}.html") for name, source in sources.items()
        ]
        print_with_chromium(pages, folder / "chromium-pdf")
        convert(save_as_word(pages, folder / "word"), "pdf", folder / "libreoffice-pdf")


def clauses_of(path):
    """Each clause's letters and digits, with those of its own heading and of its lead-in."""

    def letters(text):
        return re.sub(r"[\W_]", "", text or "").casefold()

    return {
        (
            letters(c.text),
            letters((c.heading or "").rpartition(" > ")[2]),
            letters(c.lead_in),
        ): c.text
        for c in split_clauses(text_of(path))
        if c.kind in ("sentence", "item", "row") and letters(c.text)
    }


def compare(originals, folder, show_misses):
    whole = in_place = 0
    for path in sorted(folder.iterdir()):
        found = clauses_of(path)
        texts = {place[0] for place in found}
        for place, text in originals[path.stem].items():
            whole += place[0] in texts
            in_place += place in found
            if show_misses and place not in found:
                print(folder.name, path.stem, "moved:" if place[0] in texts else "broken:", text)
    total = sum(map(len, originals.values()))
    return whole / total, in_place / total


def shown(command, handbook, documents, name):
    command("import", documents, "--category", "policy", "-n", name)
    report = command("eval", "answers", handbook, "-n", name, "--json", "--skip-answers")
    return msgspec.json.decode(report, type=AnswersReport).shown.rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("handbook", nargs="?", type=Path, default=ROOT / "policies/tts-handbook")
    parser.add_argument("--keep", type=Path, help="a folder in which the copies are printed once")
    parser.add_argument("--skip-questions", action="store_true", help="only compare the clauses")
    parser.add_argument("--misses", action="store_true", help="list the clauses that differ")
    options = parser.parse_args()
    documents = options.handbook / "documents"
    sources = {
        "-".join(path.relative_to(documents).with_suffix("").parts): path
        for path in sorted(documents.rglob("*.md"))
    }
    with tempfile.TemporaryDirectory() as scratch:
        copies = options.keep or Path(scratch, "copies")
        print_copies(sources, copies)
        originals = {name: clauses_of(copies / "html" / f"{name}.html") for name in sources}
        folders = {"markdown": documents} | {name: copies / name for name in FORMATS}
        rows = {"markdown": [math.nan, math.nan]} | {
            name: [*compare(originals, folders[name], options.misses)] for name in FORMATS
        }
        if not options.skip_questions:
            with embedded_postgres(Settings(data_dir=scratch)) as postgres:
                command = Command(database_url=postgres.url)
                for name, folder in folders.items():
                    rows[name].append(shown(command, options.handbook, folder, name))
    print(f"{sum(map(len, originals.values())):,} clauses in {len(sources)} documents")
    print(f"{'':16}{'whole':>10}{'in place':>10}{'shown':>10}")
    for name, figures in rows.items():
        print(f"{name:16}" + "".join(f"{figure:10.3f}".replace("nan", "   ") for figure in figures))


if __name__ == "__main__":
    main()
