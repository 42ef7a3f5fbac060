from sentinel.errors import ConflictError
from sentinel.schemas.namespace import Rules


def refuse_under_legal_hold(rules: Rules) -> None:
    if rules.legal_hold:
        raise ConflictError("This namespace is under a legal hold, so nothing can be erased.")
