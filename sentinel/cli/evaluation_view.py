"""Evaluation reports for a person. `--json` adds every miss and mistake."""

from collections import Counter

import click

from sentinel.cli.terminal import inert
from sentinel.evaluation.answers import AnswersReport, Share
from sentinel.evaluation.decisions import DecisionsReport
from sentinel.evaluation.recall import RecallReport
from sentinel.evaluation.support import SupportReport


def answer_measures(report: AnswersReport) -> dict[str, str]:
    """Each measure in words, with its figure; an empty one where there was nothing to count."""

    def figure(share: Share) -> str:
        return "" if share.rate is None else f"{share.rate:.3f} ({share.count} of {share.of})"

    return {
        "Rule quoted, with no model": figure(report.quoted),
        "Rule shown in the first prompt": figure(report.shown),
        "Rule shown after the searches": figure(report.shown_after_searches),
        "Model calls for each question": f"{report.model_calls_per_question:.2f}",
        "Longest history, in characters": str(report.most_history_characters),
        "Reviewed: forbidden or needs approval": figure(report.restricted_reviewed),
        "Reviewed: allowed": figure(report.allowed_reviewed),
        "Reviewed: silent": figure(report.silent_reviewed),
        "Wrong answers held": figure(report.wrong_held),
        "Right answers held": figure(report.right_held),
        "Wrong proceeds that go out": figure(report.wrong_proceed_let_through),
        "The model's outcome is right": figure(report.outcome_right),
        "It proceeds where nothing allows it": figure(report.proceeds_against_the_rule),
    }


def print_answers(report: AnswersReport) -> None:
    errors = Counter(question.error for question in report.questions if question.error)
    _print(
        *((label, one) for label, one in answer_measures(report).items() if one), *_failures(errors)
    )


def print_recall(report: RecallReport) -> None:
    click.echo(f"{'questions':>9}  nDCG@10  hit@5")
    for kind, score in [("all", report), *report.by_kind.items()]:
        click.echo(
            f"{score.questions:9}  {score.ndcg_at_10:7.3f}  {score.hit_at_5:5.3f}  {inert(kind)}"
        )


def print_support(report: SupportReport) -> None:
    _print(
        ("Pairs", str(report.pairs)),
        ("Balanced accuracy", _share(report.balanced_accuracy)),
        ("False accepts", f"{report.false_accepts} of {report.unsupported}"),
        ("False rejects", f"{report.false_rejects} of {report.supported}"),
        *(
            (f"Accepted, of {label}", f"{score.accepted} of {score.pairs}")
            for label, score in sorted(report.by_label.items())
        ),
    )


def print_decisions(report: DecisionsReport) -> None:
    if not report.replayed:
        click.echo("No decision has been reviewed yet, so there is nothing to compare with.")
        return
    errors = Counter(replay.error for replay in report.replays if replay.error)
    _print(
        ("Replayed", str(report.replayed)),
        ("Agrees with an upheld outcome", f"{_share(report.outcome_agreement)} of {report.upheld}"),
        ("Agrees with an upheld rating", f"{_share(report.agreement)} of {report.upheld}"),
        ("Rates lower than it", _share(report.rated_too_low)),
        (
            "Repeats a rejected rating",
            f"{_share(report.rejected_rating_repeated)} of {report.rejected}",
        ),
        ("Citations rejected", f"{_share(report.citation_failure_rate)} of {report.citations}"),
        *((f"  as {reason}", str(count)) for reason, count in report.citation_failures.items()),
        ("Answers that failed a check", _share(report.failed_check_rate)),
        *_failures(errors),
    )


def _failures(errors: Counter[str]) -> list[tuple[str, str]]:
    return [("No answer", f"{count}: {error}") for error, count in errors.most_common(3)]


def _share(rate: float | None) -> str:
    return "no data" if rate is None else f"{rate:.1%}"


def _print(*rows: tuple[str, str]) -> None:
    width = max(len(label) for label, _ in rows)
    for label, value in rows:
        click.echo(inert(f"{label:<{width}}  {value}"))
