"""Identifiers, and which of them name a record rather than a standard or a product."""

import re
from collections.abc import Iterable, Iterator

from sentinel.citations.wording.lexicon import words

# Letters and digits together, such as INC-2041, AC-2(1), us-east-1 or S3; or #4411.
IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Za-z0-9]+(?:(?:[-_‐‑–]|[.:](?=\d))[A-Za-z0-9]+)*(?:\(\d{1,3}\))*|#\d+)"
)
_MOST_PARTS = 12
_PARTS = re.compile(r"[^\W\d_]+|\d+")
_NUMBERED = re.compile(
    r"[A-Z][A-Z0-9]+(?:[-_][A-Z][A-Z0-9]*)*[-_][A-Z]?\d.*|[A-Z]-\d{3,}.*|[A-Z]{2,}\d{4,}|#\d{3,}"
    r"|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)
_RECORD_ABBREVIATIONS = {"adr", "chg", "cve", "dec", "inc", "mem", "pol"}
_RECORD_WORDS = words(
    "audit bug case decision doc finding incident issue memory note policy postmortem record "
    "report req risk ticket"
)
_ORDINARY_PREFIXES = words(
    """
    aal aes ansi ap api article as asvs base bs ca cat cc chacha cis class cmmc cobit covid crc csf
    cvss day des dh dss ec ecdsa ed en es eu fal fido fips form fy gcm gdpr gen gmt gpt hipaa hmac
    hs http ial iec ieee ip ipv isae iso itil jdk layer level llama log md mid ml nis nist oauth
    owasp pbkdf pci phase pkcs post pre priority psd rfc rhel rs rsa saml sars sec sev severity sha
    slsa soc sox sp ssae ssh ssl stage step tier tls top type us utc utf version win windows wcag
    wpa az dc ecma h p q raid x
    asme astm cfr din etsi ich ifrs nfpa osha sae ul usp
    """
)


def parts_of(identifier: str) -> tuple[str, ...]:
    """INC-0042, inc_42 and "INC 42" are one identifier."""
    return tuple(part.lstrip("0") or "0" for part in _PARTS.findall(identifier.casefold()))


def pieces_of(parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """An identifier, and those inside it: AC-2(1) also gives AC-2."""
    yield parts
    last = min(len(parts), _MOST_PARTS)
    yield from (parts[start:end] for start in range(last) for end in range(start + 1, last + 1))


def prefixes_of(ids: Iterable[str]) -> frozenset[str]:
    """CA-7 puts "CA" in use, but "sha-1-retirement" doesn't make SHA-256 a record."""
    return frozenset(
        parts[0]
        for parts in map(parts_of, ids)
        if len(parts) > 1 and (parts[0] not in _ORDINARY_PREFIXES or "".join(parts[1:]).isdigit())
    )


def names_a_record(identifier: str, prefixes_in_use: frozenset[str]) -> bool:
    """`prefixes_in_use` are those of the history's own ids, which outrank any general rule."""
    identifier = re.sub("[‐‑–]", "-", identifier)
    prefix, *rest = parts_of(identifier)
    is_in_use = prefix in prefixes_in_use
    if rest and rest[0].isdigit() and is_in_use:
        return len(prefix) > 1 or "-" in identifier
    if rest and rest[0].isdigit() and prefix in _RECORD_WORDS | _RECORD_ABBREVIATIONS:
        return prefix in _RECORD_ABBREVIATIONS or "_" not in identifier
    if prefix in _ORDINARY_PREFIXES:
        return False
    if is_in_use and rest and len(prefix) > 1:
        is_coded = identifier.isupper() or any(map(str.isdigit, rest))
        return is_coded or (identifier.islower() and prefix in _RECORD_ABBREVIATIONS)
    return bool(_NUMBERED.fullmatch(identifier))
