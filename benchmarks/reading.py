"""Time and memory of reading files for import, at the usual size and at ten times it.

python -m benchmarks.reading [--pdf]
"""

import asyncio
import csv
import random
import resource
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path

from sentinel.imports.documents import read_document
from sentinel.imports.listing import list_paths
from sentinel.imports.options import ImportOptions
from sentinel.imports.readers import is_document, read_tables
from sentinel.imports.source import NothingToImportError, Record
from tests.support.pdf import at, lines_at, pdf_of, row_at, rule

HISTORY = Path(__file__).parents[2] / "shared" / "data" / "history"
TICK_SECONDS = 0.02
WORDS = ["backup", "vendor", "laptop", "failed", "expired", "café", "region", "billing", "access"]


def write_export(path: Path, rows: int) -> Path:
    """A Jira-shaped CSV in which no two rows share a time, so that no cache helps."""
    chance = random.Random(0)
    start = datetime(2020, 1, 1, tzinfo=UTC)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["Summary", "Issue key", "Status", "Priority", "Created", "Description"])
        for row in range(rows):
            writer.writerow(
                [
                    " ".join(chance.choices(WORDS, k=6)),
                    f"SEC-{row + 1}",
                    chance.choice(["Open", "Done"]),
                    chance.choice(["Low", "Medium", "High"]),
                    f"{start + timedelta(minutes=7 * row):%d/%b/%y %I:%M %p}",
                    "\n".join(" ".join(chance.choices(WORDS, k=20)) for _ in range(2)),
                ]
            )
    return path


def write_handbook(path: Path, pages: int) -> Path:
    """A PDF with a header, a page number, a heading, prose and a ruled table on every page."""
    chance = random.Random(0)

    def page(number: int) -> list[str]:
        sentences = (f"{' '.join(chance.choices(WORDS, k=15))}.".capitalize() for _ in range(24))
        rows = [["Item", "Limit", "Owner"], *(chance.choices(WORDS, k=3) for _ in range(4))]
        return [
            *(at(60, 810, "Staff handbook", 8), at(300, 30, str(number), 8)),
            at(60, 760, f"Section {number}", 16),
            *lines_at(60, 730, textwrap.fill(" ".join(sentences), 90)),
            *(cell for n, row in enumerate(rows) for cell in row_at(200 - 20 * n, row)),
            *(rule(55, y, 535, y) for y in range(115, 216, 20)),
            *(rule(x, 115, x, 215) for x in range(55, 536, 160)),
        ]

    path.write_bytes(pdf_of(*map(page, range(1, pages + 1))))
    return path


def read(path: Path) -> int:
    options = ImportOptions()
    records = 0
    for file in list_paths([path]).files:
        with suppress(NothingToImportError):
            if is_document(file, options):
                records += bool(read_document(file, options))
            else:
                sources = read_tables(file, options)
                records += sum(isinstance(each, Record) for s in sources for each in s.records)
    return records


async def read_beside_the_loop(path: Path) -> tuple[int, float]:
    """Read in a thread, as an import does, and give the longest that the loop was kept waiting."""
    reading = asyncio.ensure_future(asyncio.to_thread(read, path))
    longest = 0.0
    while not reading.done():
        started = time.perf_counter()
        await asyncio.sleep(TICK_SECONDS)
        longest = max(longest, time.perf_counter() - started - TICK_SECONDS)
    return reading.result(), longest


def measure(path: Path) -> tuple[int, float, float, float]:
    """Records, CPU seconds, peak MiB and the loop's wait. A PDF's own process is counted in."""

    def usage() -> tuple[float, float]:
        both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        return sum(u.ru_utime + u.ru_stime for u in both), sum(u.ru_maxrss for u in both) / 1024

    started, _ = usage()
    records, wait = asyncio.run(read_beside_the_loop(path))
    ended, peak_mib = usage()
    return records, ended - started, peak_mib, wait


def main() -> None:
    print(f"{'input':<16}{'records':>9}{'CPU s':>8}{'peak MiB':>10}{'loop wait ms':>14}")
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_handbook(Path(folder, f"{pages}-pages.pdf"), pages) for pages in (30, 300)]
        if "--pdf" not in sys.argv:
            paths += [write_export(Path(folder, f"{rows}.csv"), rows) for rows in (20_000, 200_000)]
            paths += [HISTORY] if HISTORY.exists() else []
        for path in paths:
            # A process for each, so that each has its own peak.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                records, seconds, peak_mib, wait = pool.submit(measure, path).result()
            print(
                f"{path.name:<16}{records:>9,}{seconds:>8.2f}{peak_mib:>10.0f}{wait * 1000:>14.0f}"
            )


if __name__ == "__main__":
    main()
