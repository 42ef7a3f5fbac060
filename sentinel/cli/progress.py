from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from sentinel.cli.terminal import inert


class Show(Protocol):
    def __call__(self, label: str, done: float, total: float | None, /) -> None: ...


@contextmanager
def progress_bar() -> Iterator[Show]:
    """On stderr, and only where that is a terminal."""
    console = Console(stderr=True)
    label_column = TextColumn("{task.description}", markup=False)
    columns = (label_column, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, total: bar.update(
            task, description=inert(label), completed=done, total=total
        )


@contextmanager
def counting(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """A bar that moves one step on each call."""
    steps = count(1)
    with progress_bar() as show:
        yield lambda: show(label, next(steps), total)
