"""Imports through each door. Every one is previewed first, and must do what the preview said."""

import io
import json
import shutil
import zipfile

from sentinel.cli.importing import import_paths
from sentinel.imports.options import ImportOptions
from sentinel.schemas import codec
from tests.support.harness import NAMESPACE, ok
from tests.support.imports import write


def policy(title, rule, **fields):
    lines = "".join(f"{name.replace('_', ' ').capitalize()}: {it}\n" for name, it in fields.items())
    return f"# {title} policy\n\n{lines}\n{rule}\n"


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def counts(result):
    return result["created"], result["updated"], result["unchanged"], len(result["skipped"])


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


async def in_force(user):
    """The last line of each memory that is in force."""
    memories = await user.items("/memories", status="active")
    return sorted(one["text"].splitlines()[-1] for one in memories if not one["decision_id"])


class Doors:
    def __init__(self, sentinel, admin, home):
        self.sentinel, self.admin, self.home = sentinel, admin, home

    async def folder(self, files, name="source", **options):
        """Import a folder on disk that now holds just these files."""
        shutil.rmtree(self.home / name, ignore_errors=True)
        (self.home / name).mkdir(parents=True)
        for file, content in files.items():
            write(self.home / name / file, content)
        return await self.paths(self.home / name, **options)

    async def paths(self, *paths, **options):
        results = []
        for dry_run in (True, False):
            result = await import_paths(
                self.sentinel.services, NAMESPACE, paths, ImportOptions(**options), dry_run=dry_run
            )
            results.append(json.loads(codec.encode(result)))
        return _as_previewed(*results)

    async def zip(self, files, name="source", user=None, **options):
        return await self.file(f"{name}.zip", zipped(files), user, **options)

    async def form(self, files, name="source", user=None, **options):
        """Upload a folder as a browser does. With no `name`, upload loose files."""
        parts = [("file", (f"{name}/{one}" if name else one, text)) for one, text in files.items()]
        return await self._previewed(user, options, {}, files=parts)

    async def file(self, name, content, user=None, **options):
        return await self._previewed(user, options, {"name": name}, content=content)

    async def finish(self, user, response):
        """Run an upload's job, and return its report."""
        upload_id = ok(response, 202)["id"]
        await self.sentinel.services.uploads.run(user.namespace, upload_id)
        return ok(await user.get(f"/imports/{upload_id}"))

    async def _previewed(self, user, options, query, **body):
        user = user or self.admin
        query |= {"hold": True, "options": json.dumps(options)}
        path = f"/imports/{ok(await user.post('/imports', params=query, **body), 202)['id']}"
        preview = ok(await user.post(f"{path}/preview"))
        report = await self.finish(user, await user.post(f"{path}/start"))
        assert report["status"] == "done", report
        return _as_previewed(preview, report["result"])


def _as_previewed(preview, result):
    def comparable(report):
        # A stored report doesn't name a file whose memory is erased.
        skipped = sorted(one["reason"] for one in report["skipped"])
        return report | {"sources": None, "skipped": skipped}

    assert comparable(preview) == comparable(result)
    samples = {one["id"] for source in preview["sources"] for one in source["samples"]}
    assert samples >= set(result["added"][:1]) or len(result["added"]) > 3
    return result
