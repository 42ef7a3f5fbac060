"""The one reader of identifiers, such as INC-2041, AC-2(1), us-east-1 or #4411.

Three questions get narrower in turn: is a token a compound, is it an identifier, and does it name
one of the organisation's records rather than a standard or a product.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

# A word or number, with whatever is joined to it: `2.9.10`, `pol-remote-access`, `AC-2(1)`.
IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9_])"
    r"(?:[A-Za-z0-9]++(?:(?:[-_‐‑‒–−]|[.:](?=\d))[A-Za-z0-9]++)*+(?:\((?:\d{1,3}|[a-z])\))*+|#\d++)"
)
Parts = tuple[str, ...]

_HYPHEN = re.compile("[‐‑‒–−]")
_PARTS = re.compile(r"[^\W\d_]+|\d+")
_MOST_PARTS = 12
_DIGIT = re.compile(r"\d")
_LETTER = re.compile("[A-Za-z]")
_TRAILING_WORD = re.compile(r"(?<=[\dA-Z])(?:[-_][a-z]{3,})+$")
_SHORTEST_IDENTIFIER = 4
# A shorter number is more likely an amount or a year.
_SHORTEST_NUMERIC_IDENTIFIER = 6
_NUMBERED = re.compile(
    r"[A-Z][A-Z0-9]+(?:[-_][A-Z][A-Z0-9]*)*[-_][A-Z]?\d.*|[A-Z]-\d{3,}.*|[A-Z]{2,}\d{4,}|#\d{3,}"
    r"|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)
_RECORD_ABBREVIATIONS = frozenset({"adr", "chg", "cve", "dec", "inc", "mem", "pol"})
_RECORD_WORDS = _RECORD_ABBREVIATIONS | frozenset(
    """
    audit bug case decision doc finding incident issue memory note policy postmortem record report
    req risk ticket
    """.split()  # noqa: SIM905
)
# Standards, products and grades, whose numbers name no record: SHA-256, ISO-27001, TIER-1.
_ORDINARY_PREFIXES = frozenset(
    """
    aal aes ansi ap api article as asme astm asvs az base bs cat cc cfr chacha cis class cmmc cobit
    covid crc csf cvss day dc des dh din dss ec ecdsa ecma ed en es etsi eu fal fido fips form fy
    gcm gdpr gen gmt gpt h hipaa hmac hs http ial ich iec ieee ifrs ip ipv isae iso itil jdk latin
    layer level llama log md mid ml nfpa nis nist oauth osha owasp p pbkdf pci phase pkcs post pre
    priority psd q raid rfc rhel rs rsa sae saml sars sec sev severity sha slsa soc sox sp ssae ssh
    ssl stage step tier tls top type ucs ul us usp utc utf version wcag win windows wpa x
    """.split()  # noqa: SIM905
)


def compounds_in(text: str) -> list[str]:
    """The tokens that are more than letters, in order, with plain hyphens."""
    mixed = " ".join(filterfalse(str.isalpha, text.split()))
    return list(filterfalse(str.isalpha, IDENTIFIER.findall(_HYPHEN.sub("-", mixed))))


def is_identifier(compound: str) -> bool:
    """Whether it names one thing: letters with digits, a number after `#`, or a long number."""
    if compound.isdigit():
        return len(compound) >= _SHORTEST_NUMERIC_IDENTIFIER
    is_coded = compound[0] == "#" or (_DIGIT.search(compound) and _LETTER.search(compound))
    return bool(is_coded) and len(compound) >= _SHORTEST_IDENTIFIER


def record_ids_in(text: str, known_ids: Iterable[str] = ()) -> Iterator[str]:
    """The identifiers that name records. The prefixes of `known_ids` outrank any general rule."""
    prefixes = _prefixes_of(known_ids)
    for compound in dict.fromkeys(compounds_in(text)):
        identifier = without_suffix(compound)
        if _names_a_record(identifier, prefixes):
            yield identifier


def without_suffix(compound: str) -> str:
    """The identifier that an adjective speaks of: INC-2041 in "INC-2041-style"."""
    return _TRAILING_WORD.sub("", compound)


def parts_of(identifier: str) -> Parts:
    """The form in which identifiers are compared: INC-0042, inc_42 and "INC 42" are one."""
    return tuple(part.lstrip("0") or "0" for part in _PARTS.findall(identifier.casefold()))


def pieces_of(parts: Parts) -> Iterator[Parts]:
    """An identifier, and those inside it: AC-2(1) also gives AC-2."""
    yield parts
    last = min(len(parts), _MOST_PARTS)
    yield from (parts[start:end] for start in range(last) for end in range(start + 1, last + 1))


def _prefixes_of(ids: Iterable[str]) -> frozenset[str]:
    """SEC-7 puts "SEC" in use, but "sha-1-retirement" doesn't make SHA-256 a record."""
    return frozenset(
        parts[0]
        for parts in map(parts_of, ids)
        if len(parts) > 1 and (parts[0] not in _ORDINARY_PREFIXES or "".join(parts[1:]).isdigit())
    )


def _names_a_record(identifier: str, prefixes_in_use: frozenset[str]) -> bool:
    prefix, *rest = parts_of(identifier)
    is_in_use = prefix in prefixes_in_use
    if rest and rest[0].isdigit() and is_in_use:
        return len(prefix) > 1 or "-" in identifier
    if rest and rest[0].isdigit() and prefix in _RECORD_WORDS:
        return prefix in _RECORD_ABBREVIATIONS or "_" not in identifier
    if prefix in _ORDINARY_PREFIXES:
        return False
    if is_in_use and rest and len(prefix) > 1:
        is_coded = identifier.isupper() or any(map(str.isdigit, rest))
        return is_coded or (identifier.islower() and prefix in _RECORD_ABBREVIATIONS)
    return bool(_NUMBERED.fullmatch(identifier))
