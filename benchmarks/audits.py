"""Time to pair changed findings on one check, and to record runs, at two sizes."""

import asyncio
import random
import tempfile
import time

from sentinel.audits.pairing import pair_closest
from sentinel.audits.recorder import RunRecorder
from sentinel.audits.shapes import AuditRequest, FindingInput
from sentinel.schemas.caller import Caller
from sentinel.settings import Settings
from sentinel.wiring import open_services

SIZES = (1_000, 10_000)


def claims(version: str, hosts: list[int]) -> list[str]:
    return [f"OpenSSL {version} on host web-{host} is out of date." for host in hosts]


def time_pairing(size: int) -> None:
    hosts = random.Random(0).sample(range(size), size)
    old, new = claims("3.0.1", sorted(hosts)), claims("3.0.2", hosts)
    started = time.process_time()
    pairs = pair_closest(old, new)
    seconds = time.process_time() - started
    right = sum(pairs[at] == host for at, host in enumerate(hosts))
    print(f"pairing {size}: {seconds:.2f} s of CPU, {right} with their own parent")


async def time_recording() -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with open_services(Settings(data_dir=folder)) as services:
            await services.journal.create_namespace("bench")
            recorder = RunRecorder(services.journal, services.encoding, None, services.limits)
            for size in SIZES:
                found = claims("3.0.1", list(range(size)))
                findings = [FindingInput(check_id="openssl", claim=claim) for claim in found]
                request = AuditRequest(target=f"fleet-{size}", findings=findings)
                for kind in ("new", "persistent"):
                    started = time.perf_counter()
                    await recorder.record(Caller.operator("bench"), request)
                    print(f"recording {size} {kind}: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    for size in SIZES:
        time_pairing(size)
    asyncio.run(time_recording())
