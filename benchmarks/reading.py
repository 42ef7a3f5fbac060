"""Time and memory of reading files for import, at the usual size and at ten times it."""

import csv
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path

from sentinel.imports.options import ImportOptions
from sentinel.imports.reading import Record, read_path

HISTORY = Path(__file__).parents[2] / "shared" / "data" / "history"
EMBEDDED_RECORDS_PER_SECOND = 200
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


def measure(path: Path) -> tuple[int, float, float]:
    started = time.process_time()
    sources = read_path(path, ImportOptions())
    records = sum(isinstance(each, Record) for source in sources for each in source.records)
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return records, time.process_time() - started, peak_mib


def main() -> None:
    print(f"{'input':<16}{'records':>9}{'CPU s':>8}{'records/s':>11}{'share':>8}{'peak MiB':>10}")
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_export(Path(folder, f"{rows}.csv"), rows) for rows in (20_000, 200_000)]
        for path in [*paths, *([HISTORY] if HISTORY.exists() else [])]:
            # A process for each, so that each has its own peak.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                records, seconds, peak_mib = pool.submit(measure, path).result()
            share = seconds / (seconds + records / EMBEDDED_RECORDS_PER_SECOND)
            print(
                f"{path.name:<16}{records:>9,}{seconds:>8.1f}{records / seconds:>11,.0f}"
                f"{share:>8.1%}{peak_mib:>10.0f}"
            )


if __name__ == "__main__":
    main()
