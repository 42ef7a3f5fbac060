"""Lists the files of an import: those that were named, and those in its folders and zips."""

import io
import re
import stat
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PureWindowsPath

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.categories import category_of_titles
from sentinel.imports.exports import sift_exports
from sentinel.imports.files import MAX_EXPANDED_BYTES, MIB, InputFile, printable
from sentinel.imports.ids import family_of
from sentinel.imports.source import DOCUMENT_FORMATS, Skipped

MAX_ZIP_FILES = 50_000
MAX_ZIP_DEPTH = 2
MAX_FOLDER_DEPTH = 40
MAX_HELD_ZIP_BYTES = 256 * MIB
_HIDDEN = "Hidden or temporary. Name it to import it."
_LINK = "A link, which may lead out of the folder. Name it to import it."
_KIND = "m?adr|rfc|decision|record|post|mortem|postmortem|incident|report|review|rca|document|blank"
_TEMPLATE = re.compile(
    rf"(?:(?:0+|n+|x+|yyyy|mm|dd|policy|{_KIND})?[-_ ]){{0,6}}template(?:[-_ ](?:{_KIND}|v\d+))*",
    re.IGNORECASE,
)


@dataclass
class Listing:
    """The files to read, and those left out. `folders` holds each folder and zip that was named."""

    files: list[InputFile] = field(default_factory=list)
    left_out: list[Skipped] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)


def list_paths(paths: Iterable[Path]) -> Listing:
    """List files, folders and zips that are on disk."""
    listing = Listing()
    for path in dict.fromkeys(paths):
        if path.is_dir():
            listing.folders.append(path)
            _add(listing, _walk(path, ""))
        elif path.is_file():
            _add_named(listing, InputFile(path, is_named=True))
        else:
            raise InvalidInputError(f"{printable(str(path))}: No such file or folder.")
    return _sifted(listing)


def list_uploads(uploads: Iterable[tuple[str, bytes]]) -> Listing:
    """List files that are held in memory. A name with a folder in it is a file of that folder."""
    listing = Listing()
    for name, content in uploads:
        path = Path(*_parts(name))
        is_named = len(path.parts) == 1
        file = InputFile(path, str(path), partial(io.BytesIO, content), is_named=is_named)
        if is_named:
            _add_named(listing, file)
            continue
        if (folder := Path(path.parts[0])) not in listing.folders:
            listing.folders.append(folder)
        _add(listing, [Skipped(file.name, _HIDDEN) if any(map(_is_hidden, path.parts)) else file])
    return _sifted(listing)


def _add_named(listing: Listing, file: InputFile) -> None:
    if file.suffix == ".zip":
        listing.folders.append(file.path)
        _add(listing, _unzip(file, 1))
    else:
        listing.files.append(file)


def _add(listing: Listing, found: Iterable[InputFile | Skipped]) -> None:
    files = []
    for each in found:
        if isinstance(each, Skipped):
            listing.left_out.append(each)
        elif each.suffix == ".zip":
            # Beside the documents in force, a zip more often holds their old editions.
            listing.left_out.append(Skipped(each.name, "A zip. Name it to import it."))
        elif _TEMPLATE.fullmatch(each.stem):
            listing.left_out.append(Skipped(each.name, "A template. Name it to import it."))
        else:
            files.append(each)
    listing.files += _latest_editions_first(files)


def _sifted(listing: Listing) -> Listing:
    files = list({file.path: file for file in listing.files}.values())
    reasons = sift_exports(files)
    listing.files = [file for file in files if file not in reasons]
    listing.left_out += [Skipped(file.name, reason) for file, reason in reasons.items()]
    _mark_policy_folders(listing.files)
    return listing


def _mark_policy_folders(files: list[InputFile]) -> None:
    folders = defaultdict(list)
    for file in files:
        if file.suffix in DOCUMENT_FORMATS:
            folders[file.path.parent].append(file)
    for documents in folders.values():
        policies = sum(category_of_titles([each.stem]) == "policy" for each in documents)
        for each in documents:
            each.is_among_policies = policies * 2 >= len(documents)


def _walk(folder: Path, prefix: str) -> Iterator[InputFile | Skipped]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InvalidInputError(
            f"{printable(str(folder))}: Can't be read: {error.strerror}"
        ) from error
    for entry in entries:
        name = prefix + printable(entry.name)
        if _is_hidden(entry.name):
            yield Skipped(name, _HIDDEN)
        elif entry.is_symlink():
            yield Skipped(name, _LINK)
        elif entry.is_dir():
            yield from _walk(entry, f"{name}/")
        elif entry.is_file():
            yield InputFile(entry, name)
        else:
            yield Skipped(name, "Not an ordinary file.")


def _unzip(file: InputFile, depth: int) -> list[InputFile | Skipped]:
    """A zip's files, which are read in place: nothing is written to disk."""
    with file.parsing("zip"):
        archive = zipfile.ZipFile(
            file.path if file.is_on_disk else io.BytesIO(file.read_whole(MAX_HELD_ZIP_BYTES))
        )
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    file.refuse_expansion(sum(entry.file_size for entry in entries), MAX_EXPANDED_BYTES)
    found: list[InputFile | Skipped] = []
    for entry in entries:
        parts = _parts(entry.filename)
        member = file.member("/".join(parts), entry.file_size, partial(archive.open, entry))
        if reason := _why_not_read(entry, parts):
            found.append(Skipped(member.name, reason))
        elif member.suffix != ".zip" or len(parts) > 1:
            found.append(member)
        elif depth < MAX_ZIP_DEPTH:
            # Notion sends a large export as a zip of zips.
            found += _unzip(member, depth + 1)
        else:
            found.append(Skipped(member.name, f"More than {MAX_ZIP_DEPTH} zips deep. Unpack it."))
        if max(len(entries), len(found)) > MAX_ZIP_FILES:
            raise TooLargeError(f"{file.name}: Holds more than {MAX_ZIP_FILES:,} files. Split it.")
    return found


def _why_not_read(entry: zipfile.ZipInfo, parts: list[str]) -> str | None:
    if any(map(_is_hidden, parts)):
        return _HIDDEN
    if stat.S_ISLNK(entry.external_attr >> 16):
        return _LINK
    if len(parts) > MAX_FOLDER_DEPTH:
        return f"More than {MAX_FOLDER_DEPTH} folders deep."
    if entry.flag_bits & 1:
        return "Protected by a password. Unpack the zip, and import the folder."
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "Compressed in an unusual way. Unpack the zip, and import the folder."
    return None


def _parts(name: str) -> list[str]:
    """The steps of a path that came from outside, less any that would lead out of its folder."""
    path = PureWindowsPath(name.replace("\0", ""))
    return [part for part in path.parts if part not in ("..", path.anchor)] or ["unnamed"]


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _latest_editions_first(files: list[InputFile]) -> list[InputFile]:
    """Put `export (1)` before `export`, since in one import the first record with an id counts."""

    def steps(file: InputFile) -> list[str]:
        return [*file.name.split("/")[:-1], file.stem]

    def edition(file: InputFile) -> list[str]:
        return [re.sub(r"\d+", lambda number: number[0].zfill(20), step) for step in steps(file)]

    latest_first = sorted(files, key=edition, reverse=True)
    return sorted(latest_first, key=lambda file: [*map(family_of, steps(file))])
