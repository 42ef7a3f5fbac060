import pytest

from sentinel.schemas.decision import Question
from tests.support.citations import checked, codes, recalled

HISTORY = [
    recalled("Acme kept data in the US. See ADR 12 and ticket #4411, closed 30/Sep/21."),
    recalled(
        "Disable accounts. Reviewed on 5/6/2024 and 2023年7月8日.", id="AC-2(1)", occurred_at=None
    ),
    recalled("CHG-77 ran on 9 June 2022.", id="pol-remote-access"),
]


async def invented(**fields):
    result = await checked(HISTORY, **fields)
    return [one.detail.split('"')[1] for one in result.warnings if one.code == "invented_reference"]


@pytest.mark.parametrize(
    "reference",
    [
        *(
            "INC-9999",
            "inc-9999",
            "INC-204",
            "INC20419",
            "AC-17",
            "AC-2(3)",
            "CS24-021",
        ),
        *("CVE-2024-3094", "HADOOP-123", "pol-vpn", "#7788", "incident 9999"),
        "123e4567-e89b-12d3-a456-426614174000",
        *("2026-03-05", "5 March 2026", "March 4, 2025", "April 2026", "3rd of May", "13/03/2026"),
        *("2019年1月2日", "Q4 2019"),
    ],
)
async def test_an_id_or_date_that_nothing_gave_is_invented(reference):
    assert await invented(summary=f"As we saw ({reference}), no.") == [reference]


@pytest.mark.parametrize("prose", ["It failed in 2019.", "As in the 2019 data breach."])
async def test_a_year_that_nothing_gave_is_invented(prose):
    assert await invented(summary=prose) == ["2019"]


@pytest.mark.parametrize(
    "prose",
    [
        "Use SHA-256, AES-256-GCM, RSA-2048, P-256, TLS 1.3, X.509, UTF-8 and the 2048-bit key.",
        "Ask for ISO 27001:2022, ISO-27001, SOC 2, SOC-2, PCI-DSS, NIST SP 800-53 and FIPS-140-2.",
        "Since COVID-19, a Tier-1 team runs S3, EC2 and GPT-4 in us-east-1 24/7, on 10.0.1.12.",
        "A 30-day, risk-based, policy-driven review may 2 times a year cost $2,000 in 2000 cases.",
        "Today is 9 October 2026 (2026-10-09), in Q4 2026.",
        "INC-2041, inc-2041, INC 2041, incident 2041, [INC-2041] and an INC-2041-style leak.",
        "On March 4th, 4 Mar 2026, 03/04/2026, 2026-03-04T09:30:00Z, in March 2026 and in March.",
        "ADR-0012, #4411, AC-2, AC-2(1), CHG-77 and pol-remote-access.",
        "On 30 September 2021, 6 May 2024, 5 June 2024, 8 July 2023 and 2022-06-09.",
        "IN\u200bC-2041 again.",
    ],
)
async def test_ordinary_terms_and_given_references_are_not_invented(prose):
    assert await invented(summary=prose) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"recommendation": "Follow INC-7."},
        {"conditions": ["Close INC-7."]},
        {"tradeoffs": ["Slower.", "Repeats INC-7."]},
        {"governance_flags": ["soc2_gap", "audit_2_overdue", "INC-7"]},
    ],
)
async def test_every_prose_field_is_read(fields):
    assert await invented(**fields) == ["INC-7"]


async def test_the_question_the_facts_and_the_recurrence_note_give_references_too():
    question = Question(
        question="After SEC-1234, should we renew on 1 July 2027?",
        facts={"open": [{"ticket": "OPS-31", "due": "2027-02-03"}]},
        incident_id="INC-5",
    )
    summary = "SEC-1234, OPS-31 and INC-5: not by 2027-07-01 or 3 Feb 2027; asked 2 May 2026."
    known = ["First asked on 2026-05-02."]
    assert await invented(summary=summary, question=question, known=known) == []


async def test_an_invented_reference_fails_the_answer():
    result = await checked([], summary="See INC-7 and INC-7.")
    assert codes(result) == ["no_history", "invented_reference"]
    assert result.failed


async def test_an_id_with_a_typographic_dash_is_read():
    assert await invented(summary="See INC–2042.") == ["INC-2042"]
