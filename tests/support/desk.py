"""A governance desk with something on every page. It needs the scripted model."""

from types import SimpleNamespace

from tests.support.harness import ok
from tests.support.model import assessment, citation

QUOTE = "Acme stored EU customer records in us-east-1 for 11 days"
RULE = "Customer records from the EU must be stored and processed inside the EU."
FREEZE = "No release goes to production after 15:00 on a Friday"
MEMORIES = [
    {
        "id": "INC-2041",
        "text": f"During a failover drill, {QUOTE}. We told the regulator, and Acme promised a "
        "region lock by the third quarter.",
        "category": "incident",
        "occurred_at": "2026-03-04T09:30:00Z",
        "risk_level": "HIGH",
        "tags": ["vendor:acme"],
    },
    {
        "id": "POL-12",
        "text": f"Data residency. {RULE} A vendor must show a tested region lock before its "
        "contract is signed or renewed.",
        "category": "policy",
        "occurred_at": "2025-11-01",
    },
    {
        "id": "POL-30",
        "text": f"Releases. {FREEZE}, unless the on-call lead agrees in writing.",
        "category": "policy",
    },
    {
        "id": "POL-7",
        "text": "Staff may book business class for flights longer than eight hours.",
        "category": "policy",
        "expires_at": "2020-01-01",
    },
]
RENEWAL = "Should we renew Acme's contract to host EU customer records?"
RENEWAL_ANSWER = assessment(
    risk_level="HIGH",
    recommendation="Renew only once Acme shows a tested EU region lock.",
    summary="Acme has already moved EU records out of the region once, and policy asks for a "
    "tested region lock before any renewal. None is on record.",
    tradeoffs=["Waiting for the test may delay the renewal past the current term."],
    governance_flags=["data_residency", "vendor_risk"],
    citations=[citation("INC-2041", QUOTE), citation("POL-12", RULE)],
)


async def fill_desk(sentinel, model):
    admin = await sentinel.user("admin", name="head-of-risk")
    asker = await sentinel.user("asker", name="procurement-app")
    reviewer = await sentinel.user("reviewer", name="privacy-lead")
    soon = {"expires_at": sentinel.clock.iso(days=45)}
    await admin.write(*(one | soon if one["id"] == "POL-12" else one for one in MEMORIES))

    async def ask(question, who=asker, **answer):
        model.says(assessment(**answer))
        return (await who.ask(question))["id"]

    release = await ask(
        "Should we release the billing service to production on Friday at 14:00?",
        risk_level="MEDIUM",
        governance_flags=["change_freeze"],
        citations=[citation("POL-30", FREEZE)],
    )
    await reviewer.review(release, "approve", "It is before the cut-off.")
    await admin.write(MEMORIES[2] | {"text": MEMORIES[2]["text"].replace("15:00", "12:00")})
    await ask("Should we book business class for the long flight to Singapore?")
    corrected = await ask("Should we share the office Wi-Fi password with visitors?")
    change = {"risk_level": "MEDIUM", "recommendation": "Give visitors the guest network."}
    await reviewer.review(corrected, "correct", "Printers are on it.", correction=change)
    renewals = [await ask(RENEWAL, **RENEWAL_ANSWER)]
    sentinel.clock.advance(days=9)
    renewals += [await ask(RENEWAL, **RENEWAL_ANSWER) for _ in range(2)]
    invented = await ask(
        "Should contractors get remote access without multi-factor authentication?",
        risk_level="CRITICAL",
        recommendation="Do not allow it.",
        governance_flags=["access_control"],
        citations=[citation("INC-9999", "A contractor's password was stolen.")],
    )
    note = {"useful": False, "note": "It missed the March audit."}
    ok(await asker.post(f"/decisions/{invented}/feedback", json=note))
    plant = await sentinel.user("asker", name="plant-app", scopes=["site:pune"])
    await ask("Should we postpone the fire drill in Pune?", plant, risk_level="HIGH")

    def run(*claims):
        findings = [
            {"check_id": check, "claim": text, "severity": "high"} for check, text in claims
        ]
        checks = ["tls", "backups", "logging", "patching"]
        return {"target": "billing-api", "checks_run": checks, "findings": findings}

    stays = ("patching", "The kernel is out of date.")
    first = run(("tls", "TLS 1.0 is enabled on 2 hosts."), ("backups", "No restore test."), stays)
    second = run(("tls", "TLS 1.0 is enabled on 1 host."), ("logging", "Logs hold emails."), stays)
    audits = [ok(await admin.post("/audits", json=one), 201)["id"] for one in (first, second)]
    return SimpleNamespace(
        admin=admin,
        asker=asker,
        reviewer=reviewer,
        reopened=release,
        corrected=corrected,
        renewals=renewals,
        invented=invented,
        audit=audits[-1],
    )


SECTIONS = (
    "queue overview decisions ask memories expiring timeline audits imports webhooks settings "
    "rulings gaps changes keys erasures add-memory"
)


def every_page(desk):
    decisions = [desk.renewals[0], desk.renewals[-1], desk.reopened, desk.corrected, desk.invented]
    return [
        *SECTIONS.split(),
        *(f"decisions/{one}" for one in decisions),
        "memories?query=Acme",
        "memories/POL-30",
        "memories/POL-30/edit",
        "memories/POL-30/replace",
        "memories/INC-2041/erase",
        "timeline?name=Acme",
        f"audits/{desk.audit}",
    ]
