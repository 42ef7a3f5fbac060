"""The `sentinel` command, run as users run it."""

import os
import subprocess
import sys
from pathlib import Path

SENTINEL = str(Path(sys.executable).with_name("sentinel"))


def environment(**settings):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("SENTINEL_")
    }
    return inherited | {f"SENTINEL_{name.upper()}": str(value) for name, value in settings.items()}


class Command:
    def __init__(self, **settings):
        self.settings = settings

    def run(self, *arguments, **settings):
        return subprocess.run(
            [SENTINEL, *map(str, arguments)],
            env=environment(**self.settings | settings),
            capture_output=True,
            text=True,
            timeout=300,
        )

    def __call__(self, *arguments, **settings):
        """Its standard output. It must succeed."""
        done = self.run(*arguments, **settings)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def fails(self, *arguments, **settings):
        """Its one line of error."""
        done = self.run(*arguments, **settings)
        assert done.returncode != 0, done.stdout
        assert len(done.stderr.strip().splitlines()) == 1, done.stderr
        return done.stderr
