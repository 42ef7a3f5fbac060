"""Reads a PDF in a process of its own, which is held to limits of memory and time.

PDFium is not safe to share between threads, and puts no bound on what a page expands to.
"""

import signal
import subprocess
import sys
from contextlib import suppress

import msgspec

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.files import MIB, InputFile
from sentinel.imports.formats.blocks import Content

MAX_PDF_BYTES = 128 * MIB
MAX_MEMORY_BYTES = 768 * MIB
MAX_CPU_SECONDS = 60
_TOO_LARGE, _UNREADABLE = 3, 4


def read_pdf(file: InputFile) -> Content:
    reader = subprocess.run(
        # With -P, no module is looked for in the working directory, which may be the one imported.
        [sys.executable, "-P", "-m", __name__],
        input=file.read_whole(MAX_PDF_BYTES),
        capture_output=True,
        check=False,
    )
    cause = reader.stdout[:300].decode(errors="replace")
    if reader.returncode == _TOO_LARGE:
        raise TooLargeError(f"{file.name}: {cause}")
    if reader.returncode == _UNREADABLE:
        raise InvalidInputError(
            f"{file.name}: Not a readable PDF ({cause}). Save it again, without a password."
        )
    if reader.returncode in (1, -signal.SIGINT, -signal.SIGTERM):
        raise RuntimeError(
            f"The PDF reader failed: {reader.stderr.decode(errors='replace')[-2000:]}"
        )
    if reader.returncode:
        raise TooLargeError(
            f"{file.name}: Takes more than {MAX_MEMORY_BYTES // MIB} MiB or {MAX_CPU_SECONDS} "
            "seconds to read, or is damaged. Split it, or print it to a new PDF."
        )
    content = msgspec.msgpack.decode(reader.stdout, type=Content)
    for skipped in content.left_out:
        skipped.where = f"{file.name}, {skipped.where}"
    return content


def _main() -> int:
    """Read a PDF from standard input, and write its content or its fault to standard output."""
    import resource

    from sentinel.imports.formats.pdf.document import pdf_content

    limits = {
        resource.RLIMIT_DATA: MAX_MEMORY_BYTES,
        resource.RLIMIT_CPU: MAX_CPU_SECONDS,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        # The system may have set a lower limit already, or not support this one.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (limit, limit))
    try:
        sys.stdout.buffer.write(msgspec.msgpack.encode(pdf_content(sys.stdin.buffer.read())))
    except MemoryError:
        return 2
    except TooLargeError as error:
        print(error.detail, end="")
        return _TOO_LARGE
    except Exception as error:
        print(str(error).rstrip(".") or type(error).__name__, end="")
        return _UNREADABLE
    return 0


if __name__ == "__main__":
    sys.exit(_main())
