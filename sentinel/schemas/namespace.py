import zlib
from datetime import datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sentinel.schemas.fields import Category, Input

REVIEW_DUE_DAYS = 7

Days = Annotated[float, Meta(gt=0, le=36_500)]
Threshold = Literal["LOW", "MEDIUM", "HIGH", "CRITICAL"]


class NamespaceSettings(Input, kw_only=True):
    """A namespace's own rules. A null in `ttl_days` means that the category never expires."""

    ttl_days: dict[Category, Days | None] = {}
    retain_min_risk: Threshold | None = None
    review_due_days: Days | None = None
    legal_hold: bool = False
    flag_policy_applies: Annotated[
        bool, Meta(description="With no model, send a question that a rule restricts to review.")
    ] = True

    def in_force(self, policy_ttl_days: float, retain_min_risk: Threshold) -> "Rules":
        return Rules(
            ttl_days={"policy": policy_ttl_days, **self.ttl_days},
            retain_min_risk=self.retain_min_risk or retain_min_risk,
            review_due_days=self.review_due_days or REVIEW_DUE_DAYS,
            legal_hold=self.legal_hold,
            flag_policy_applies=self.flag_policy_applies,
            revision=zlib.crc32(repr(self).encode()),
        )


class Rules(Struct, kw_only=True):
    """The rules in force: a namespace's own settings over the installation's."""

    ttl_days: dict[Category, float | None]
    retain_min_risk: Threshold
    review_due_days: float
    legal_hold: bool
    flag_policy_applies: bool
    revision: Annotated[int, Meta(description="Differs whenever the settings do.")] = 0

    def expiry(self, category: Category, now: datetime) -> datetime | None:
        days = self.ttl_days.get(category)
        return None if days is None else now + timedelta(days=days)
