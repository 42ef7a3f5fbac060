import pytest

from sentinel.text.identifiers import compounds_in, is_identifier, parts_of, record_ids_in


def test_compounds_are_whole_and_have_plain_hyphens():
    text = "See INC–2041, AC-2(1) and pol-vpn (v2.9.10), then #4411."
    assert compounds_in(text) == ["INC-2041", "AC-2(1)", "pol-vpn", "v2.9.10", "#4411"]


@pytest.mark.parametrize("compound", ["CS24-021", "sha-256", "#4411", "1234567"])
def test_a_code_is_an_identifier(compound):
    assert is_identifier(compound)


@pytest.mark.parametrize("compound", ["2024", "read-only", "2.9.10", "s3"])
def test_an_amount_or_a_word_is_no_identifier(compound):
    assert not is_identifier(compound)


def test_records_are_told_from_standards_and_products():
    text = "An INC-2041-style leak broke CA-7, despite SHA-256 and ISO-27001 in us-east-1."
    assert list(record_ids_in(text)) == ["INC-2041", "CA-7"]


def test_the_historys_own_prefixes_name_records():
    assert list(record_ids_in("SEC-12")) == []
    assert list(record_ids_in("SEC-12", known_ids=["SEC-7"])) == ["SEC-12"]


def test_spellings_of_one_identifier_compare_equal():
    assert parts_of("INC-0042") == parts_of("inc_42") == parts_of("INC 42") != parts_of("INC-420")
