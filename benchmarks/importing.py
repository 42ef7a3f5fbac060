"""How long `sentinel import` takes on a folder: the first time, unchanged, and after a few edits.

python -m benchmarks.importing [--documents 1000] [--rules 12]

The policies are generated, each with `--rules` sentences. Every time is a whole command, from
start to exit, against a database that is already running.
"""

import argparse
import json
import random
import resource
import tempfile
import time
from pathlib import Path

from sentinel.db.embedded import embedded_postgres
from sentinel.settings import Settings
from tests.support.command import Command

WHO = ["Staff", "Contractors", "Managers", "Suppliers", "Interns", "Administrators"]
WHAT = ["approve", "encrypt", "archive", "share", "delete", "review", "export", "label"]
THINGS = ["invoices", "backups", "contracts", "laptops", "badges", "payslips", "logs", "keys"]


def policy(number, rules):
    chance = random.Random(number)
    lines = [
        f"- {chance.choice(WHO)} must {chance.choice(WHAT)} {chance.choice(THINGS)} of site "
        f"{chance.randrange(10_000)} within {chance.randrange(2, 90)} days of a request."
        for _ in range(rules)
    ]
    return f"# Site {number} policy\n\n## Rules\n\n" + "\n".join(lines)


def timed(command, folder):
    """Return the seconds that an import took, the command's own CPU seconds, and its report."""

    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started, cpu_before = time.perf_counter(), cpu()
    report = json.loads(command("import", folder, "-n", "bench", "--json"))
    return time.perf_counter() - started, cpu() - cpu_before, report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000)
    parser.add_argument("--rules", type=int, default=12)
    size = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        embedded_postgres(Settings(data_dir=f"{home}/data")) as postgres,
    ):
        command, folder = Command(database_url=postgres.url), Path(home, "policies")
        command("keys", "create", "-n", "bench", "--name", "setup", "--role", "admin")
        folder.mkdir()
        files = [folder / f"site-{number:x}x.md" for number in range(size.documents)]
        for number, file in enumerate(files):
            file.write_text(policy(number, size.rules))
        runs = {"first": timed(command, folder), "unchanged": timed(command, folder)}
        files[0].unlink()
        for file in files[1:3]:
            file.write_text(f"{file.read_text()}\n- Ask if in doubt.")
        files[2].rename(folder / "renamed.md")
        runs["one edited, renamed and deleted"] = timed(command, folder)

    print("| Import | Seconds | Share of the first | CPU share | Created, updated, withdrawn |")
    print("| --- | --- | --- | --- | --- |")
    first_seconds, first_cpu, _ = runs["first"]
    for name, (seconds, cpu, report) in runs.items():
        counts = f"{report['created']}, {report['updated']}, {len(report['withdrawn'])}"
        shares = f"{seconds / first_seconds:.3f} | {cpu / first_cpu:.3f}"
        print(f"| {name} | {seconds:.1f} | {shares} | {counts} |")


if __name__ == "__main__":
    main()
