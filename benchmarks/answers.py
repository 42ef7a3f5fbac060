"""Finding the rule and holding wrong answers, by `sentinel import` and `sentinel eval answers`.

python -m benchmarks.answers [FOLDER ... | --fresh] [--skip-answers] [--keep DIR] [--misses]

`--fresh` asks the model-labelled questions in fresh_questions/, on which nothing is tuned, of
Tailscale's security policies (github.com/tailscale/security-policies, CC0).
"""

import argparse
import tempfile
from pathlib import Path

import msgspec

from sentinel.cli.evaluation_view import answer_measures
from sentinel.db.embedded import embedded_postgres
from sentinel.evaluation.answers import AnswersReport, report_on
from sentinel.settings import Settings
from tests.support.command import Command
from tests.support.shared_data import ROOT

HANDBOOKS = [ROOT / "policies" / name for name in ("tts-handbook", "example-health")]
FRESH = Path(__file__).parent / "fresh_questions"
FRESH_DOCUMENTS = ROOT / "history" / "policies-tailscale"


def measure(command, folder, flags):
    documents = FRESH_DOCUMENTS if folder == FRESH else folder / "documents"
    command("import", documents, "--category", "policy", "-n", folder.name)
    report = command("eval", "answers", folder, "-n", folder.name, "--json", *flags)
    return msgspec.json.decode(report, type=AnswersReport)


def print_table(reports):
    columns = {name: answer_measures(report) for name, report in reports.items()}
    print(f"{'':40}", *(f"{name:20}" for name in columns))
    for label, figure in columns["all"].items():
        if figure:
            print(f"{label:40}", *(f"{column[label]:20}" for column in columns.values()))


def print_misses(report):
    for name in ("quoted", "shown", "shown_after_searches"):
        print(f"not {name}:", *(one.id for one in report.questions if getattr(one, name) is False))
    for one in report.answers:
        if one.held == one.right:
            print(
                one.question_id, "held:" if one.held else f"let through: {one.fault}", *one.warnings
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=HANDBOOKS)
    parser.add_argument("--fresh", action="store_true", help="ask the held-out questions instead")
    parser.add_argument("--skip-answers", action="store_true", help="don't run the checks")
    parser.add_argument("--keep", help="a data folder to reuse, so that nothing is embedded twice")
    parser.add_argument("--misses", action="store_true", help="list what was missed")
    options = parser.parse_args()
    folders = [FRESH] if options.fresh else options.folders
    flags = ["--skip-answers"] if options.skip_answers else []
    with (
        tempfile.TemporaryDirectory() as fresh,
        embedded_postgres(Settings(data_dir=options.keep or fresh)) as postgres,
    ):
        command = Command(database_url=postgres.url)
        reports = {folder.name: measure(command, folder, flags) for folder in folders}
    reports["all"] = report_on(
        [one for report in reports.values() for one in report.questions],
        [one for report in reports.values() for one in report.answers],
    )
    print_table(reports)
    if options.misses:
        print_misses(reports["all"])


if __name__ == "__main__":
    main()
