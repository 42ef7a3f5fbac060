"""The scopes of a record that continues an earlier one."""

from collections.abc import Iterable

from sentinel.errors import ForbiddenError, InvalidInputError
from sentinel.schemas.caller import EVERY_SCOPE, Caller


def chosen_scopes(
    caller: Caller, sent: list[str] | None, earlier: Iterable[list[str]]
) -> list[str]:
    """Return the scopes sent or, with none, those used before, so a slip publishes nothing."""
    if sent is not None:
        if EVERY_SCOPE in sent:
            raise InvalidInputError("scopes: `*` is for keys; a record names its scopes")
        if not caller.holds(sent):
            raise ForbiddenError("scopes: A writer can set only scopes that it holds")
        return sorted(set(sent))
    known = {tuple(sorted(scopes)) for scopes in earlier if caller.holds(scopes)}
    if len(known) > 1:
        raise InvalidInputError(
            "scopes: Required, since its earlier records have different scopes. [] means none"
        )
    return list(known.pop()) if known else []
