"""Bytes to text."""

import io
from collections.abc import Iterator

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.files import MAX_LINE_BYTES, MIB, InputFile
from sentinel.imports.options import ImportOptions

# One code page for each script. Offered several for one, the detector reads "£5" as "Ł5".
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac-roman", "cp1251", "cp1253", "cp1255", "cp1256"),
    *("cp932", "cp949", "gb18030", "big5"),
)
_UTF_8 = ("ascii", "utf-8", "utf-8-sig")
_DETECTED_BYTES = 16 * MIB


class TextFile:
    """A file read as text. `encoding` is None for UTF-8, so a report names only the others."""

    def __init__(self, file: InputFile, options: ImportOptions) -> None:
        self.file = file
        encoding = options.encoding or _detect_encoding(file)
        self.encoding = None if encoding in _UTF_8 else encoding

    def lines(self) -> Iterator[str]:
        """Each line with its own line end, which may be CR, LF or both."""
        with self.file.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding or "utf-8", newline="")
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
                    f"{self.file.name}, after line {number}: Not {text.encoding} text. "
                    "Save it as UTF-8, or give its encoding."
                ) from error


def read_text(file: InputFile, options: ImportOptions, limit_bytes: int) -> tuple[str, str | None]:
    """A whole file's text, and its encoding if that isn't UTF-8."""
    file.refuse_over(limit_bytes)
    text = TextFile(file, options)
    return "".join(text.lines()), text.encoding


def _detect_encoding(file: InputFile) -> str:
    import chardet

    with file.open() as stream:
        found = chardet.detect(
            stream.read(_DETECTED_BYTES),
            max_bytes=_DETECTED_BYTES,
            include_encodings=_ENCODINGS,
            compat_names=False,
        )
    if not (encoding := found["encoding"]):
        raise InvalidInputError(
            f"{file.name}: Not text. Save it as UTF-8, or give its encoding, such as cp1250."
        )
    return encoding
