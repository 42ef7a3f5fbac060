"""The one Jinja set-up for every HTML page: values are escaped, and an unknown name is an error."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def templates_of(
    package: str, folder: str = "templates", /, **filters: Callable[..., Any]
) -> Environment:
    """Return an environment for the templates in a package's folder, with its own filters."""
    environment = Environment(
        loader=PackageLoader(package, folder),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters)
    return environment
