"""Where each file of an import sits, and under whose scopes it is imported.

A folder, a zip or an uploaded folder is a whole source: what is no longer in it has gone. Files
that are given one by one say nothing of any others.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from sentinel.imports.files import InputFile, printable, split_name
from sentinel.imports.ids import family_of
from sentinel.imports.importer import Importer, Place
from sentinel.imports.listing import Listing
from sentinel.imports.options import ImportOptions
from sentinel.imports.origins import Catalogue, exact_digest
from sentinel.shares import giving_way

_ZIP = "zip:"


@dataclass(frozen=True)
class Folder:
    """A whole source. A zip is known only by its name, which an unrelated zip may have too."""

    key: str
    scopes: list[str]
    is_only_a_name: bool


@dataclass(frozen=True)
class Layout:
    """`left_out` has the files that are in these folders, and were not even opened."""

    folders: list[Folder]
    places: dict[InputFile, Place]
    left_out: set[str]


async def layout_of(
    listing: Listing, importer: Importer, catalogue: Catalogue, *, on_disk: bool
) -> Layout:
    """Place the files, which are `on_disk` or else were uploaded."""
    caller, options = importer.caller, importer.options
    roots = {path: _source_name(path, options, on_disk=on_disk) for path in listing.folders}
    paths = {}
    async for file in giving_way(listing.files):
        if root := next((one for one in reversed(file.path.parents) if one in roots), None):
            paths[file] = [roots[root], *map(printable, file.path.relative_to(root).parts)]
        else:
            paths[file] = [_absolute(file.path) if on_disk else f"upload:{caller.name}/{file.name}"]

    tops = [exact_digest(name) for name in {*roots.values(), *(one[0] for one in paths.values())}]
    is_remembered = on_disk and options.scopes is None
    earlier = await catalogue.earlier_scopes(caller.name, tops) if is_remembered else {}

    def scopes_for(name: str) -> list[str]:
        """Choose the scopes given, or else those that this path had, or else the writer's own."""
        if options.scopes is not None:
            return sorted(set(options.scopes))
        is_path = not name.startswith(_ZIP)
        return (is_path and earlier.get(exact_digest(name))) or caller.scope_limit or []

    places = {}
    async for file, parts in giving_way(paths.items()):
        *above, own = (exact_digest("/".join(parts[: at + 1])) for at in range(len(parts)))
        places[file] = Place(own, above, scopes_for(parts[0]))
    folders = [
        Folder(exact_digest(name), scopes_for(name), name.startswith(_ZIP))
        for name in roots.values()
    ]
    left_out = {
        exact_digest(f"{name}/{skipped.where.removeprefix(f'{root.name}/')}")
        for root, name in roots.items()
        for skipped in listing.left_out
    }
    return Layout(folders, places, left_out)


def _source_name(path: Path, options: ImportOptions, *, on_disk: bool) -> str:
    if options.source_name:
        return f"source:{options.source_name}"
    if on_disk and path.is_dir():
        return _absolute(path)
    return _ZIP + family_of(split_name(path)[0] if path.suffix.lower() == ".zip" else path.name)


def _absolute(path: Path) -> str:
    """Leave links as they are: `current/` stays one source when it points to a new release."""
    return printable(os.path.abspath(path))  # noqa: PTH100
