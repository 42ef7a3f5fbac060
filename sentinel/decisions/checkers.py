"""Chooses the support checker that `SENTINEL_SUPPORT_CHECKER` names."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from sentinel.citations.support import (
    Claim,
    Conclusion,
    Objection,
    Support,
    SupportChecker,
    unchecked,
    unchecked_conclusion,
)
from sentinel.decisions.entailment_checker import EntailmentChecker
from sentinel.decisions.judge import JudgeChecker
from sentinel.errors import SetupError
from sentinel.llm.client import ModelClient
from sentinel.llm.entailment.build import DEFAULT_MODEL
from sentinel.llm.entailment.model import load_entailment_model
from sentinel.llm.entailment.pool import EntailmentPool
from sentinel.schemas.attempt import Attempt
from sentinel.settings import Settings


class _NoChecker:
    """Stands in where there is no model to check, and lets nothing pass."""

    def admitted(self) -> AbstractContextManager[None]:
        return nullcontext()

    async def check_claims(self, claims: Sequence[Claim]) -> list[Support]:
        return [unchecked("No model is set.")] * len(claims)

    async def check_conclusion(self, conclusion: Conclusion) -> list[Objection]:
        return unchecked_conclusion(conclusion, "No model is set.") if conclusion.cited else []


def support_checker(settings: Settings, model: ModelClient | None) -> SupportChecker:
    """The checker of `model`'s answers. With no model there are none, and nothing is fetched."""
    needs_one = model or settings.support_checker.casefold() == "judge"
    return load_checker(settings, model) if needs_one else _NoChecker()


def load_checker(settings: Settings, model: ModelClient | None) -> SupportChecker:
    """Load the configured checker. Blocks, and the first use of an entailment model builds it."""
    name = settings.support_checker
    if name.casefold() == "judge":
        if model is None:
            raise SetupError("SENTINEL_SUPPORT_CHECKER is `judge`, but SENTINEL_MODEL is not set.")
        return JudgeChecker(model)
    try:
        entailment = load_entailment_model(DEFAULT_MODEL if name.casefold() == "default" else name)
    except SetupError as error:
        raise SetupError(
            f"The model's answers can't be checked, so none would be given. {error.detail} "
            "SENTINEL_SUPPORT_CHECKER may be `default`, an entailment model's name or folder, or "
            "`judge`, which downloads nothing."
        ) from error
    return EntailmentChecker(EntailmentPool(entailment))


def logging_to(checker: SupportChecker, attempts: list[Attempt]) -> SupportChecker:
    """The same checker, adding each call that it makes to one decision's attempts."""
    return JudgeChecker(checker.model, attempts) if isinstance(checker, JudgeChecker) else checker
