"""Each limit just over its edge, and files that expand past theirs, under caps."""

import gzip
import io
import json
import resource
import sys
import time
import zipfile
import zlib

import docx
import httpx
import openpyxl
import psutil
import pypdf
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from sentinel.schemas import fields
from tests.support.harness import NAMESPACE
from tests.support.live import LiveServer

MIB = 2**20
CAP_MIB = 512
CAP_SECONDS = 20
EXPANDED_MIB = 1_100


def _nested(levels):
    return {"a": _nested(levels - 1)} if levels else 1


def requests_over_the_edge():
    over = "a" * (fields.MAX_QUESTION_CHARACTERS + 1)
    long_text = "a" * (fields.MAX_MEMORY_CHARACTERS + 1)
    batch = [{"text": f"Note {number}."} for number in range(fields.MAX_BATCH_MEMORIES + 1)]
    large_facts = {"a": "a" * (fields.MAX_FACTS_BYTES + 1 - len('{"a":""}'))}
    documents = {
        "memory": ("/memories", {"memories": [{"text": long_text}]}),
        "batch": ("/memories", {"memories": batch}),
        "question": ("/decisions", {"question": over}),
        "query": ("/recall", {"query": over}),
        "top_k": ("/recall", {"query": "a", "top_k": fields.MAX_TOP_K + 1}),
        "facts, size": ("/decisions", {"question": "a", "facts": large_facts}),
        "facts, depth": (
            "/decisions",
            {"question": "a", "facts": _nested(fields.MAX_FACTS_DEPTH + 1)},
        ),
    }
    room = fields.MAX_BODY_BYTES - 100
    body = b'{"memories": [{"text": "a"}]}'.ljust(fields.MAX_BODY_BYTES + 1)
    return {name: (path, json.dumps(sent)) for name, (path, sent) in documents.items()} | {
        "body": ("/memories", body),
        "body, of unstated length": ("/memories", iter([body])),
        "body, as an upload": ("/imports?name=a.json", body),
        "batch, filling a body": (
            "/memories",
            '{"memories":[%s{"text":"a"}]}' % ('{"text":"a"},' * (room // 13)),
        ),
        "tags, filling a body": (
            "/memories",
            '{"memories":[{"text":"a","tags":[%s"a"]}]}' % ('"a",' * (room // 4)),
        ),
        "SARIF, filling a body": (
            "/audits",
            '{"target":"a","sarif":{"runs":[%s[]]}}' % ("[]," * (room // 3)),
        ),
        "facts, filling a body": (
            "/decisions",
            '{"question":"a","facts":{"a":[%s{}]}}' % ("{}," * (room // 3)),
        ),
        "facts, nested to fill a body": (
            "/decisions",
            '{"question":"a","facts":{"a":%s' % ("[" * room),
        ),
    }


def _write_expanse(file, start=b"", filler=b" "):
    file.write(start)
    for _ in range(EXPANDED_MIB):
        file.write(filler * MIB)


def _gzipped(start, filler):
    with gzip.GzipFile(fileobj=(packed := io.BytesIO()), mode="wb", compresslevel=1) as file:
        _write_expanse(file, start, filler)
    return packed.getvalue()


def _office(document, part):
    document.save(sound := io.BytesIO())
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(sound) as source,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            with target.open(name, "w") as member:
                member.write(source.read(name))
                if name == part:
                    _write_expanse(member)
    return packed.getvalue()


def _pdf():
    packer, stream = zlib.compressobj(1), StreamObject()
    parts = [packer.compress(b" " * MIB) for _ in range(EXPANDED_MIB)]
    stream.set_data(b"".join([*parts, packer.flush()]))
    stream[NameObject("/Filter")] = NameObject("/FlateDecode")
    writer = pypdf.PdfWriter()
    page = writer.add_blank_page(100, 100)
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject()})
    page[NameObject("/Contents")] = writer._add_object(stream)
    writer.write(packed := io.BytesIO())
    return packed.getvalue()


def expanding_files():
    yield "one-line.jsonl.gz", _gzipped(b'{"text": "', b"a")
    yield "empty-lists.json", b"[%s[]]" % (b"[]," * (5 * MIB))
    yield "blank-lines.jsonl.gz", _gzipped(b"", b"\n")
    yield "one-cell.csv.gz", _gzipped(b'id,text\n1,"', b"a")
    yield "sheet.xlsx", _office(openpyxl.Workbook(), "xl/worksheets/sheet1.xml")
    yield "document.docx", _office(docx.Document(), "word/document.xml")
    yield "page.pdf", _pdf()


def _uploaded(client, name, content):
    upload = client.post(f"/imports?name={name}", content=content).raise_for_status().json()
    deadline = time.monotonic() + CAP_SECONDS
    while upload["status"] in ("queued", "running") and time.monotonic() < deadline:
        time.sleep(0.05)
        upload = client.get(f"/imports/{upload['id']}").json()
    skipped = (upload["result"] or {}).get("skipped") or [{"reason": ""}]
    reason = upload["error"] or skipped[0]["reason"]
    return bool(reason) and "MemoryError" not in reason, reason or upload["status"]


def _posted(client, path, content):
    answer = client.post(path, content=content)
    return answer.status_code in (
        400,
        413,
        422,
    ), f"{answer.status_code} {answer.json().get('detail')}"


def _tried(name, attempt, *arguments):
    started = time.monotonic()
    is_refused, said = attempt(*arguments)
    seconds = time.monotonic() - started
    holds = is_refused and seconds < CAP_SECONDS
    print(f"{'ok' if holds else 'FAILED':<7}{name:<30}{seconds * 1_000:>7.0f} ms  {said[:100]}")
    return holds


def main():
    with LiveServer() as server:
        client = httpx.Client(
            base_url=f"{server.url}/v1/namespaces/{NAMESPACE}",
            headers={"Authorization": f"Bearer {server.key('admin')}"},
            timeout=CAP_SECONDS,
        )
        process = psutil.Process(server.process.pid)
        cap = process.memory_info().data + CAP_MIB * MIB
        process.rlimit(resource.RLIMIT_DATA, (cap, cap))
        print(
            f"The server may take {CAP_MIB} MiB more than it has idle, and {CAP_SECONDS} s a case."
        )
        held = [
            *(
                _tried(name, _posted, client, *sent)
                for name, sent in requests_over_the_edge().items()
            ),
            *(
                _tried(name, _uploaded, client, name, content)
                for name, content in expanding_files()
            ),
        ]
        stored = [client.get(path).json()["items"] for path in ("/memories", "/decisions")]
        print(f"Records stored: {sum(map(len, stored))}")
    sys.exit(not all(held) or any(stored))


if __name__ == "__main__":
    main()
