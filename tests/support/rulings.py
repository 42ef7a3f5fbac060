"""What tests of rulings share: a policy of several clauses, and ways to rule on it."""

from tests.support.harness import ok
from tests.support.model import MODEL_SETTINGS, assessment, citation, system_prompt

RULE = "Lost laptops must be reported within 48 hours."
ITEM = "Copy customer data to USB drives."
LEAD_IN = "Staff must not:"
ELSEWHERE = "Visitors sign in at the frnot desk."
TEXT = f"""# Equipment

## Losses

{RULE}

## Storage

{LEAD_IN}

- {ITEM}
- Share their passwords.

## Visitors

{ELSEWHERE}
"""
POLICY = {"id": "POL-1", "category": "policy", "text": TEXT}
QUESTION = "Should I report my lost laptop tomorrow?"


def edited(*replacements):
    text = TEXT
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return POLICY | {"text": text}


def citing(quote=RULE, **fields):
    """A HIGH answer that cites one clause of the policy."""
    claim = f"{LEAD_IN} {quote}" if quote == ITEM else quote
    own = {"risk_level": "HIGH", "summary": claim, "recommendation": "Report it today."}
    return assessment(citations=[citation("POL-1", quote, claim)], **own | fields)


# For tests that ask many questions: the scripted model checks its own answers, at no cost.
SELF_CHECKED = MODEL_SETTINGS | {"support_checker": "judge"}


def or_agreeing(reply):
    """A reply that also finds, as the judge, that whatever it is shown is supported."""
    agreed = {"reason": "It follows.", "supported": True}
    return lambda request: agreed if '"supported"' in system_prompt(request) else reply(request)


async def end_user(sentinel, issuer, name, **more):
    token = ok(await issuer.post("/tokens", json={"subject": name, **more}), 201)["token"]
    return sentinel.bearer(token, issuer.namespace)


def send_verdict(user, decision, verdict="approve", **more):
    body = {"verdict": verdict, "rationale": "Checked.", **more}
    path = "group-review" if "repeats" in more else "review"
    return user.post(f"/decisions/{decision['id']}/{path}", json=body)


async def rule_again(reviewer, decision, verdict="approve", **more):
    """A verdict from someone who has just read the decision."""
    revision = (await reviewer.decision(decision["id"]))["review"]["revision"]
    return ok(await send_verdict(reviewer, decision, verdict, revision=revision, **more))


async def status_of(user, decision):
    return (await user.decision(decision["id"]))["review"]["status"]
