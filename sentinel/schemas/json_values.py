"""Bounds the values in untrusted JSON before it is decoded: each costs far more than its bytes."""

from collections.abc import Iterator

from sentinel.errors import TooLargeError

BYTES_PER_VALUE = 16

_PIECE_BYTES = 2**16
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'",[{'))


def refuse_too_many_values(raw: bytes | str, most_bytes: int) -> None:
    """Refuse JSON with more than one value for each 16 bytes of its size limit, `most_bytes`."""
    most, values = most_bytes // BYTES_PER_VALUE, 1
    if len(raw) < most:
        return
    for more in _counts(raw.encode(errors="replace") if isinstance(raw, str) else raw):
        values += more
        if values > most:
            raise TooLargeError(f"The JSON holds more than {most:,} values")


def _counts(raw: bytes) -> Iterator[int]:
    """Count the commas and opening brackets outside strings, a piece at a time."""
    carried = b""
    for start in range(0, len(raw), _PIECE_BYTES):
        piece = carried + raw[start : start + _PIECE_BYTES]
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
        parts = piece.translate(None, _NOT_STRUCTURE).split(b'"')
        yield len(b"".join(parts[::2]))
        # A string or an escape that is still open goes on in the next piece.
        carried = (b"" if len(parts) % 2 else b'"') + (b"\\" if piece.endswith(b"\\") else b"")
