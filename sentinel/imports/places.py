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
from sentinel.imports.origins import Catalogue, exact_digest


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

    async def scopes_for(path: str, *, is_path: bool) -> list[str]:
        """Choose the scopes given, or else those that this path had, or else the writer's own."""
        if options.scopes is not None:
            return sorted(set(options.scopes))
        earlier = await catalogue.earlier_scopes(caller.name, exact_digest(path)) if is_path else []
        return earlier[0] if len(earlier) == 1 else caller.scope_limit or []

    roots: dict[Path, tuple[str, Folder]] = {}
    for path in listing.folders:
        is_path = on_disk and path.is_dir()
        name = _absolute(path) if is_path else f"zip:{family_of(split_name(path)[0])}"
        if options.source_name:
            name = f"source:{options.source_name}"
        is_only_a_name = not (is_path or options.source_name)
        scopes = await scopes_for(name, is_path=is_path)
        roots[path] = name, Folder(exact_digest(name), scopes, is_only_a_name)

    places = {}
    for file in listing.files:
        if root := next((one for one in reversed(file.path.parents) if one in roots), None):
            name, folder = roots[root]
            parts = [name, *map(printable, file.path.relative_to(root).parts)]
            *above, own = (exact_digest("/".join(parts[: at + 1])) for at in range(len(parts)))
            places[file] = Place(own, above, folder.scopes)
        else:
            name = _absolute(file.path) if on_disk else f"upload:{caller.name}/{file.name}"
            places[file] = Place(exact_digest(name), [], await scopes_for(name, is_path=on_disk))
    left_out = {
        exact_digest(f"{name}/{skipped.where.removeprefix(f'{root.name}/')}")
        for root, (name, _) in roots.items()
        for skipped in listing.left_out
    }
    return Layout([folder for _, folder in roots.values()], places, left_out)


def _absolute(path: Path) -> str:
    """Leave links as they are: `current/` stays one source when it points to a new release."""
    return printable(os.path.abspath(path))  # noqa: PTH100
