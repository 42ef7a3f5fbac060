"""A script: `conda_installer.py MARKER DOWNLOADS SPEC...` fills MARKER's folder, then writes it.

Progress goes to stderr, and the cause of a failure to stdout.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Config, Gateway, VirtualPackage, install, solve


async def install_environment(marker: Path, downloads: Path, specs: list[str]) -> None:
    config = Config.load_from_default_locations("sentinel")
    records = await solve(
        ["conda-forge"],
        specs,
        gateway=Gateway.from_config(config, cache_dir=downloads / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Fetching {len(records)} packages ({megabytes:.0f} MB)...", file=sys.stderr, flush=True)
    await install(
        records,
        target_prefix=marker.parent,
        cache_dir=downloads,
        config=config,
        show_progress=sys.stderr.isatty(),
    )
    await asyncio.to_thread(marker.write_text, "".join(f"{one.file_name}\n" for one in records))


if __name__ == "__main__":
    try:
        asyncio.run(install_environment(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except (Exception, KeyboardInterrupt) as error:
        print(error, flush=True)
        os._exit(1)
    os._exit(0)
