"""What tests of evidence and erasure share."""

import asyncio
from urllib.parse import urlsplit

from sentinel.evidence.verification import verify
from sentinel.schemas.caller import Caller
from tests.support.harness import NAMESPACE

MARKER = "Zorblax"


async def problems(sentinel, namespace=NAMESPACE, checkpoint=None):
    """What `verify` finds, as sentences."""
    report = await verify(sentinel.services.journal, Caller.operator(namespace), checkpoint)
    return [str(problem) for problem in report.problems]


async def dump(postgres, database_url):
    """The whole database, dumped by a superuser, so that row-level security hides nothing."""
    admin_url = urlsplit(postgres.admin_url)._replace(path=urlsplit(database_url).path)
    url = f"{admin_url.scheme}://{admin_url.netloc}{admin_url.path}?{admin_url.query}"
    process = await asyncio.create_subprocess_exec(
        f"{postgres.bin_dir}/pg_dump", url, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    assert process.returncode == 0
    return output.decode()


def tables_holding(word, dumped):
    """In any case, as text or as hex-encoded bytes."""
    spellings = {word, word.lower(), word.upper()}
    forms = {word.lower(), *(spelling.encode().hex() for spelling in spellings)}
    return {
        table.split()[0].removeprefix("public.")
        for table in dumped.lower().split("\ncopy ")[1:]
        if any(form in table for form in forms)
    }
