"""What a receiver is told: ids and a link, and never a record's text."""

import json
from datetime import datetime
from urllib.parse import quote

from sentinel.schemas import codec
from sentinel.webhooks.subscriptions import Format, Topic

_SHARED_DETAIL = ("outcome", "risk_level", "status", "revision", "version", "expires_at")
_SENTENCES: dict[Topic, str] = {
    "decision.flagged": "Decision {id} ({risk_level} risk) needs review",
    "decision.reviewed": "Decision {id} was {status}",
    "decision.reopened": "Decision {id} was reopened and needs review again",
    "memory.expiring": "Memory {id} expires on {expires_at:.10}",
    "memory.expired": "Memory {id} has expired",
}


def message_body(
    form: Format,
    base_url: str,
    namespace: str,
    topic: Topic,
    subject: str,
    at: datetime,
    detail: str,
) -> str:
    pages, id_field = (
        ("decisions", "decision_id") if topic.startswith("decision.") else ("memories", "memory_id")
    )
    link = f"{base_url.rstrip('/')}/console/{pages}/{quote(subject, safe='')}"
    shared = {name: value for name, value in json.loads(detail).items() if name in _SHARED_DETAIL}
    if form == "slack":
        # Ids and namespaces can't hold Slack's control characters, which are & < and >.
        sentence = _SENTENCES[topic].format(id=f"`{subject}`", **shared)
        outcome = shared.get("outcome", "undetermined")
        stands = "" if outcome == "undetermined" else f" Outcome: {outcome.replace('_', ' ')}."
        text = f"{sentence} in `{namespace}`.{stands} <{link}|Open it>"
        return codec.encode({"text": text}).decode()
    data = {"namespace": namespace, id_field: subject, "link": link, **shared}
    return codec.encode({"type": topic, "timestamp": at, "data": data}).decode()
