"""Identifiers, and which of them name a record rather than a standard or a product."""

import re
from collections.abc import Iterator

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
RECORD_WORDS = frozenset(
    """
    adr audit bug case chg cve dec decision doc finding inc incident issue mem memory note pol
    policy postmortem record report rec req risk ticket
    """.split()  # noqa: SIM905
)
_ORDINARY_PREFIXES = frozenset(
    """
    aal aes ansi ap api article as asvs base bs ca cat cc chacha cis class cmmc cobit covid crc csf
    cvss day des dh dss ec ecdsa ed en es eu fal fido fips form fy gcm gdpr gen gmt gpt hipaa hmac
    hs http ial iec ieee ip ipv isae iso itil jdk layer level llama log md mid ml nis nist oauth
    owasp pbkdf pci phase pkcs post pre priority psd rfc rhel rs rsa saml sars sec sev severity sha
    slsa soc sox sp ssae ssh ssl stage step tier tls top type us utc utf version win windows wcag
    wpa
    """.split()  # noqa: SIM905
)


def parts_of(identifier: str) -> tuple[str, ...]:
    """INC-0042, inc_42 and "INC 42" are one identifier."""
    return tuple(part.lstrip("0") or "0" for part in _PARTS.findall(identifier.casefold()))


def pieces_of(parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """An identifier, and those inside it: AC-2(1) also gives AC-2."""
    yield parts
    last = min(len(parts), _MOST_PARTS)
    yield from (parts[start:end] for start in range(last) for end in range(start + 1, last + 1))


def names_a_record(identifier: str, prefixes_in_use: frozenset[str]) -> bool:
    """`prefixes_in_use` are those of the history's own ids, which outrank any general rule."""
    identifier = re.sub("[‐‑–]", "-", identifier)
    prefix, *rest = parts_of(identifier)
    if rest and rest[0].isdigit() and (prefix in RECORD_WORDS or prefix in prefixes_in_use):
        return len(prefix) > 1 or "-" in identifier
    if prefix in _ORDINARY_PREFIXES:
        return False
    if prefix in prefixes_in_use and rest and (identifier.isupper() or rest[-1].isdigit()):
        return True
    return bool(_NUMBERED.fullmatch(identifier))
