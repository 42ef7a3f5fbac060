"""Kill and stall every part of an installation under load, then check that nothing was lost."""

import asyncio
import sys
import time
from collections import Counter

import click

from tests.faults.harness import run_faults


@click.command(help=__doc__)
@click.option("--faults", "count", default=108, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--hindsight/--no-hindsight", default=True, show_default=True)
def main(count, seed, hindsight):
    struck, started = Counter(), time.monotonic()

    def note(fault):
        struck[f"{fault.kind} {fault.target}"] += 1
        seconds = time.monotonic() - started
        print(
            f"{struck.total():>4} {seconds:>5.0f} s  {fault.kind} {fault.target}", file=sys.stderr
        )

    record = asyncio.run(run_faults(count, seed, with_hindsight=hindsight, on_fault=note))
    print(f"{count} faults in {time.monotonic() - started:.0f} s: {dict(sorted(struck.items()))}")
    print(f"acknowledged: {dict(record.acknowledged)}")
    print(f"retried after: {dict(record.retries)}")
    print(f"longest wait for an answer, retries included: {record.longest_wait_seconds:.1f} s")
    print(f"violations: {len(record.violations)}", *record.violations[:20], sep="\n  ")
    sys.exit(bool(record.violations))


if __name__ == "__main__":
    main()
