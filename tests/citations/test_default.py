import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.citations.default import DefaultChecker, compare
from sentinel.citations.support import Claim
from sentinel.schemas.decision import Citation, Question
from tests.support.citations import cite

KEPT = "Acme kept EU customer data in the US for 11 days."
MFA = "Contractors must not access production without multi-factor authentication."
PATCHES = "Critical patches are due within 7 days, and routine patches within 30 days."
REFUSED = "The exception for Globex was not approved by the risk committee."
COST = "The outage lasted 90 minutes, hit 12% of requests and cost $1.2 million."
LATE = "The customer was not notified until three days later."
THRESHOLD = "Contracts above $100,000 require approval from the CFO."
TRUCKS = "Two of its five trucks failed calibration."
ALARM = "The root cause was a disabled temperature alarm."
WRITTEN_OFF = "We wrote off $240,000 of stock."

FAIR = [
    (LATE, "The customer was notified three days later."),
    (LATE, "It took three days to notify the customer."),
    ("We did not detect the leak until 9 May 2025.", "The leak was detected on 9 May 2025."),
    (THRESHOLD, "All contracts over $100,000 need the CFO's approval."),
    (THRESHOLD, "Contracts above $100,000 are approved by the CFO."),
    ("We had to restore the database.", "We restored the database."),
    (WRITTEN_OFF, "We lost $240,000 of stock."),
    (KEPT, "INC-2041 shows that on 4 March 2026 Acme kept EU data in the US for eleven days"),
    (KEPT, "In March 2026, Acme stored European customers' data in the United States."),
    (KEPT, "Acme had an 11-day incident in which EU data was held in the U.S."),
    (KEPT, "Per the 2026-03-04 record, EU data stayed in the US for over 10 days."),
    (KEPT, "Previously, the vendor kept EU customer data in the US."),
    (KEPT, "Seven months ago, Acme kept EU data in the US."),
    ("Remote access requires MFA.", "Remote access without MFA is not allowed."),
    ("Remote access requires MFA.", "Remote access without MFA violates the policy."),
    ("Acme acted in breach of our policy.", "Acme did not comply with the policy."),
    (MFA, "Policy requires MFA for contractors' production access"),
    (MFA, "Contractors may access production only with MFA."),
    (MFA, "Production access without MFA is prohibited for contractors."),
    (MFA, "Contractors can't access production unless they use two-factor authentication."),
    (MFA, "MFA is mandatory before contractors access production."),
    (PATCHES, "Critical patches must be applied within one week."),
    (PATCHES, "Routine patches are due in thirty days."),
    (REFUSED, "The risk committee rejected Globex's exception."),
    (REFUSED, "Globex did not get approval for its exception."),
    (REFUSED, "The Risk Committee declined to approve the exception."),
    (COST, "The outage cost $1.2M and lasted 1.5 hours."),
    (COST, "12 percent of requests were hit by an outage costing 1,200,000 dollars."),
    (
        "Implement multi-factor authentication for remote access.",
        "Policy requires MFA for remote access",
    ),
    ("Acme failed to notify the regulator.", "Acme did not tell the regulator."),
    ("No customer data was exposed.", "Customer data was not exposed."),
    ("Acme did not notify us and deleted the logs.", "Acme deleted the logs."),
    ("The laptop, which was not encrypted, was stolen.", "An unencrypted laptop was stolen."),
    ("Data was copied to Ohio without approval.", "Data was copied to Ohio."),
    ("Logs must not be kept for more than 30 days.", "Logs may be kept for at most 30 days."),
    ("Log retention must not exceed 30 days.", "Logs must be kept no longer than 30 days."),
    ("Refunds over $500 need two approvers.", "Two approvers are required for refunds above $500."),
    ("Acme lacks a SOC 2 report.", "Acme has no SOC2 report."),
    ("The API was unavailable from 14:05 UTC.", "The API was not available from 2:05 pm UTC."),
    ("Restores take 5 to 10 hours.", "Restores take 5-10 hours."),
    ("Duration (minutes): 57", "The duration was 57 minutes."),
    ("Data may have been exposed.", "Data was possibly exposed."),
    ("The migration failed twice in us-east-1.", "The us-east-1 migration did not succeed."),
    ("供应商将客户数据保存了11天。", "客户数据被供应商保存11天"),
    ("Der Antrag wurde am 4. März 2026 nicht genehmigt.", "Der Antrag wurde nicht genehmigt."),
]
WRONG = [
    (LATE, "The customer was notified within three days.", "reverses"),
    (LATE, "The customer was notified promptly.", "reverses"),
    (THRESHOLD, "All contracts require approval from the CFO.", "of all"),
    (TRUCKS, "All five trucks failed calibration.", "of all"),
    (THRESHOLD, "The CFO approved the contract.", "as done"),
    ("Backups must be encrypted.", "Backups were encrypted.", "as done"),
    (ALARM, "The disabled temperature alarm has been fixed.", "fixed"),
    (KEPT, "Acme deliberately kept EU customer data in the US.", "deliberately"),
    (WRITTEN_OFF, "We recovered $240,000 of stock.", "recovered"),
    ("Subcontracting needs written consent.", "Verbal consent allows subcontracting.", "Verbal"),
    (
        KEPT,
        "Acme kept EU customer data in the US for 11 hours.",
        '"11 hours" where the memory says "11 days"',
    ),
    (KEPT, "Acme kept EU data in the US for twelve days.", "twelve days"),
    (KEPT, "Acme kept EU data in the US for 11 business days.", "business days"),
    (KEPT, "Acme kept data on 11 customers in the US.", '"11"'),
    (
        KEPT,
        "Globex kept EU customer data in the US for 11 days.",
        '"Globex" where the memory says "Acme"',
    ),
    (KEPT, "Acme kept EU customer data in China for 11 days.", "China"),
    (KEPT, "Acme kept US customer data in the EU for 11 days.", "where the memory says"),
    (KEPT, "Acme kept EU employee data in the US for 11 days.", "employee"),
    (KEPT, "Acme kept EU data in the US on 5 March 2026.", "5 March 2026"),
    (KEPT, "Acme kept EU data in the US in 2025.", "2025"),
    (KEPT, "INC-2014 shows that Acme kept EU data in the US.", "INC-2014"),
    (KEPT, "Acme kept EU data in the US, in breach of GDPR.", "GDPR"),
    (KEPT, "Acme never kept EU data in the US.", "reverses"),
    (KEPT, "Acme deleted EU customer data in the US.", "reverses"),
    (KEPT, "Acme is a reliable partner with fair prices.", "reliable"),
    (KEPT, "INC-2041", "goes beyond"),
    (
        KEPT,
        "Acme kept EU customer data in the US for 11 days, and regulators imposed heavy fines.",
        "fines",
    ),
    (KEPT, "Two years ago, Acme kept EU data in the US.", "Two years ago"),
    (KEPT, "Acme was fined for keeping EU data in the US.", "fined"),
    (KEPT, "Acme kept data. " * 200, "characters long"),
    ("Acme acted in breach of our policy.", "Acme complied with our policy.", "reverses"),
    ("We decided against renewing Acme.", "We decided to renew Acme.", "reverses"),
    ("Remote access requires MFA.", "MFA is recommended for remote access.", "obligation"),
    ("Waivers must be signed by the CISO and expire in May.", "Waivers never expire.", "reverses"),
    ("Acme was approved only for test data.", "Acme was approved.", "condition"),
    ("The benefits outweighed the costs.", "The costs outweighed the benefits.", "swaps"),
    ("To avoid outages, we test our backups.", "We do not test backups.", "reverses"),
    ("Payroll is out of scope.", "Payroll is in scope.", "reverses"),
    ("There is no way to recover the keys.", "The keys can be recovered.", "reverses"),
    ("The Security team sends notices.", "Notices are sent by the Legal team.", "Legal"),
    (KEPT, "...", "says nothing"),
    (MFA, "Contractors may access production without multi-factor authentication.", "reverses"),
    (MFA, "Contractors can access production.", "reverses"),
    (MFA, "MFA is optional for contractors' production access.", "claim"),
    (MFA, "Contractors do not need MFA to access production.", "claim"),
    (MFA, "Contractors must not access staging without multi-factor authentication.", "staging"),
    (PATCHES, "Critical patches are due within 30 days.", "7 days"),
    (REFUSED, "The exception for Globex was approved.", "reverses"),
    (REFUSED, "The risk committee granted Globex an exception.", "reverses"),
    (REFUSED, "The risk committee endorsed the exception for Globex.", "denial"),
    (REFUSED, "The exception for Globex was n\u200bot rejected.", "claim"),
    (COST, "The outage cost €1.2 million.", "€1.2 million"),
    (COST, "The outage cost $1.2 billion.", "billion"),
    (COST, "The outage hit 21% of requests.", "21%"),
    ("Keys must be rotated.", "Keys may be rotated.", "obligation"),
    ("Staff should use the VPN.", "Staff are required to use the VPN.", "obligation"),
    ("Staff may work abroad.", "Staff must work abroad.", "obligation"),
    ("Sharing passwords is prohibited.", "Staff may share passwords.", "obligation"),
    ("Staff must not copy, share or sell data.", "Staff sell data.", "reverses"),
    ("Keep logs for at least 90 days.", "Keep logs for at most 90 days.", "at most"),
    ("Error rates increased after the change.", "Error rates fell after the change.", "reverses"),
    ("We found no evidence that data was accessed.", "Data was accessed.", "reverses"),
    ("Data may have been exposed.", "Data was exposed.", "suspects"),
    ("Acme did not notify us and deleted the logs.", "Acme did not delete the logs.", "reverses"),
    ("Acme sued Globex over the licence.", "Globex sued Acme over the licence.", "Globex"),
    ("The vendor leaked the keys.", "Initech leaked the keys.", "Initech"),
    ("Use TLS 1.3 for all traffic.", "Use TLS 1.2 for all traffic.", "1.2"),
    ("Backups go to eu-west-1.", "Backups go to eu-west-2.", "eu-west-2"),
    ("Some laptops were encrypted.", "All laptops were encrypted.", "All"),
    (
        "Contractors may use production only with MFA.",
        "Contractors may use production without MFA.",
        "claim",
    ),
    ("供应商将客户数据保存了11天。", "供应商将客户数据保存了12天。", "12"),
    ("该申请未获批准。", "该申请获批准。", "claim"),
    ("Der Antrag wurde nicht genehmigt.", "Der Antrag wurde genehmigt.", "reverses"),
]


@pytest.mark.parametrize(("text", "claim"), FAIR)
async def test_a_fair_rewording_is_verified(text, claim):
    outcome = await cite(text, text, claim)
    assert isinstance(outcome, Citation), outcome.detail
    assert 0.5 <= outcome.support <= 1


@pytest.mark.parametrize(("text", "claim", "named"), WRONG)
async def test_a_changed_claim_is_rejected_and_the_change_named(text, claim, named):
    outcome = await cite(text, text, claim)
    assert getattr(outcome, "reason", "verified") == "unsupported"
    assert named in outcome.detail


@pytest.mark.parametrize(
    ("text", "quote", "claim"),
    [
        (REFUSED, "approved by the risk committee", None),
        (REFUSED, "approved by the risk committee", "The exception was approved."),
        (MFA, "access production without multi-factor authentication", None),
        (MFA, "Contractors must not access production", "Contractors can never access production."),
        ("It is not true that Acme leaked the keys.", "Acme leaked the keys", None),
        (
            "Sharing passwords with vendors is prohibited.",
            "Sharing passwords",
            "Sharing passwords is fine and allowed.",
        ),
        ("Staff must not:\n- print records\n- share keys", "share keys", "Staff may share keys."),
        (
            "Acme asked for an exception. It was not approved.",
            "Acme asked for an exception.",
            "Acme's exception was approved.",
        ),
        (
            "Acme kept data for 11 days. The limit is 30 days.",
            "Acme kept data for 11 days.",
            "Acme kept data for 30 days.",
        ),
        (
            "The office is in Leeds. Acme leaked the signing keys.",
            "The office is in Leeds.",
            "Acme leaked the signing keys.",
        ),
    ],
)
async def test_a_quote_is_judged_with_the_words_around_it(text, quote, claim):
    assert getattr(await cite(text, quote, claim), "reason", "verified") == "unsupported"


async def test_the_title_and_neighbouring_sentences_may_supply_a_name():
    text = "Initech review\nThe audit ran in June. They kept the backups for 11 days."
    outcome = await cite(
        text, "They kept the backups for 11 days.", "Initech kept backups 11 days."
    )
    assert isinstance(outcome, Citation)


async def test_facts_may_supply_a_name_but_not_replace_one():
    question = Question(question="Should we renew?", facts={"vendor": "Globex"})
    unnamed = "The vendor kept customer data for 11 days."
    claim = "Globex kept customer data for 11 days."
    assert isinstance(await cite(unnamed, unnamed, claim, question=question), Citation)
    assert (await cite(KEPT, KEPT, claim, question=question)).reason == "unsupported"


async def test_the_memorys_own_date_cannot_replace_a_date_in_the_quote():
    text = "The contract ends on 30 June 2026."
    assert (await cite(text, text, "The contract ends on 4 March 2026.")).reason == "unsupported"


PIECES = st.sampled_from(
    [
        *MFA.split(),
        *COST.split(),
        "no",
        "0",
        "4 March",
        "-",
        "(",
        ",",
        ":",
        "\n",
        "ß",
        "İ",
        "²",
        "不",
    ]
)
TEXTS = st.lists(PIECES | st.text(max_size=4), max_size=25).map(" ".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, TEXTS)
def test_any_two_texts_get_a_score(claim, passage):
    assert 0 <= compare(Claim(text=claim, passage=passage, facts=claim[::-1])).overlap <= 1


@pytest.mark.parametrize("text", sorted({text for text, *_ in FAIR + WRONG}))
async def test_a_text_supports_itself(text):
    assert (await DefaultChecker().check(Claim(text=text, passage=text))).score == 1
