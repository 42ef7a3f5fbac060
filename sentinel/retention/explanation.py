"""What a namespace remembers and for how long, in words and as data."""

from typing import get_args

from msgspec import Struct

from sentinel.schemas.fields import Category
from sentinel.schemas.namespace import Rules, Threshold


class RetentionPolicy(Struct, kw_only=True):
    """A namespace's retention rules. `ttl_days` is null for a category that never expires."""

    summary: str
    statements: list[str]
    retain_min_risk: Threshold
    policy_ttl_days: float | None
    ttl_days: dict[Category, float | None]
    legal_hold: bool


def explain(rules: Rules) -> RetentionPolicy:
    ttl_days = {category: rules.ttl_days.get(category) for category in get_args(Category)}
    statements = [
        "Every question and answer is logged, and kept until it is erased.",
        f"A decision is remembered for later questions only if its risk is {rules.retain_min_risk} "
        "or above, it has a governance flag, or a reviewer approves or corrects it.",
        "An end user's decision is remembered for that person alone, unless a reviewer shares it "
        "in their own words.",
        "A ruling answers the same question until a clause that it rests on changes or lapses. "
        "One that rests on no clause lasts as long as a policy does.",
        "A decision that fails a citation check is not remembered until it is reviewed, and a "
        "rejected one is withdrawn.",
        "Facts sent with a question are logged with it, but not copied into memory.",
        *(
            f"{category.capitalize()} memories expire {days:g} days after they were recorded or "
            "last reaffirmed."
            for category, days in ttl_days.items()
            if days is not None
        ),
        "A memory's own end date comes first; with neither, it doesn't expire.",
        "An expired memory is left out of answers, but stays on record and can be reaffirmed.",
    ]
    if rules.legal_hold:
        statements.append("A legal hold is in place, so nothing can be erased.")
    return RetentionPolicy(
        summary=" ".join(statements),
        statements=statements,
        retain_min_risk=rules.retain_min_risk,
        policy_ttl_days=ttl_days["policy"],
        ttl_days=ttl_days,
        legal_hold=rules.legal_hold,
    )
