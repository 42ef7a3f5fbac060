"""Bytes to text."""

import io
from collections.abc import Iterator

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.files import MAX_LINE_BYTES, MIB, InputFile
from sentinel.imports.options import ImportOptions

# In order of preference. Left to rank every code page, the detector often takes a file with a few
# accents for a Central European or Asian one, even when it is valid UTF-8.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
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

    matches = from_bytes(_sample(file), cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    if not fitting:
        raise InvalidInputError(
            f"{file.name}: Not UTF-8, UTF-16 or Western European text. "
            "Save it as UTF-8, or give its encoding, such as cp1251."
        )
    return min(fitting, key=_ENCODINGS.index)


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
