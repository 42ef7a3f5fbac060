"""The support checker that `SENTINEL_SUPPORT_CHECKER` names."""

from sentinel.citations.default import DefaultChecker
from sentinel.citations.support import SupportChecker
from sentinel.errors import SetupError
from sentinel.settings import Settings


def support_checker(settings: Settings) -> SupportChecker:
    if settings.support_checker != "default":
        raise SetupError("SENTINEL_SUPPORT_CHECKER must be `default`.")
    return DefaultChecker()
