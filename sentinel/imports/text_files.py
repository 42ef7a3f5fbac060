"""Bytes to text."""

import io
from collections.abc import Iterator

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.files import MAX_LINE_BYTES, MIB, InputFile
from sentinel.imports.options import ImportOptions

# What exports are saved in. Left to choose among every code page, the detector takes a Western
# file with a few accents for a Central European one.
_ENCODINGS = [
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "cp1252",
    "latin_1",
    "mac_roman",
    "cp1251",
    "cp932",
    "gb18030",
    "cp949",
]
_BLOCK_BYTES = 64 * 1024
_SAMPLE_BYTES = 2 * MIB


class TextFile:
    def __init__(self, file: InputFile, options: ImportOptions) -> None:
        self.file = file
        self.encoding = options.encoding or _detect_encoding(file)

    def lines(self) -> Iterator[str]:
        """Each line with its own line end, which may be CR, LF or both."""
        with self.file.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, newline="")
            number = 0
            try:
                for number, line in enumerate(
                    iter(lambda: text.readline(MAX_LINE_BYTES + 1), ""), 1
                ):
                    if len(line) > MAX_LINE_BYTES:
                        raise TooLargeError(
                            f"{self.file.name}, line {number}: "
                            f"Longer than {MAX_LINE_BYTES // MIB} MiB."
                        )
                    yield line.removeprefix("\ufeff")
            except UnicodeError as error:
                raise InvalidInputError(
                    f"{self.file.name}, after line {number}: Not {self.encoding} text. "
                    "Save it as UTF-8, or give its encoding."
                ) from error


def read_text(file: InputFile, options: ImportOptions, limit_bytes: int) -> tuple[str, str]:
    """A whole file's text, and its encoding."""
    file.refuse_over(limit_bytes)
    text = TextFile(file, options)
    return "".join(text.lines()), text.encoding


def _detect_encoding(file: InputFile) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(_sample(file), cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if best is None:
        raise InvalidInputError(
            f"{file.name}: Not text in a known encoding. Save it as UTF-8, or give its encoding."
        )
    return best.encoding


def _sample(file: InputFile) -> bytes:
    """A large file is never held whole: its start stands for it, with the blocks beyond ASCII."""
    sample = bytearray()
    with file.open() as stream:
        while len(sample) < _SAMPLE_BYTES and (block := bytearray(stream.read(_BLOCK_BYTES))):
            while block[-1] > 0x7F and len(block) < _SAMPLE_BYTES and (rest := stream.read(4)):
                block += rest
            if not (sample and block.isascii()):
                sample += block
    return bytes(sample)
