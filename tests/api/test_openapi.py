import json
import re
from html.parser import HTMLParser
from pathlib import Path

import schemathesis
from jsonschema import Draft202012Validator

import sentinel as package
from sentinel.api.browser.operations import all_operations
from sentinel.api.endpoints import JSON, PREFIX
from sentinel.api.error_codes import ERROR_CODES
from sentinel.api.openapi import openapi_document
from sentinel.api.reference.examples import answer_example
from sentinel.api.router import all_endpoints
from sentinel.schemas import codec
from tests.support.frontend import INCIDENT, QUESTION, events_of
from tests.support.harness import ok, refused

ROOT = Path(__file__).parents[2]
DOCUMENT = openapi_document()


def validate(value, schema):
    Draft202012Validator({**schema, "components": DOCUMENT["components"]}).validate(value)


def test_the_document_is_valid_openapi_3_1():
    schemathesis.openapi.from_dict(DOCUMENT).validate()
    schemas = DOCUMENT["components"]["schemas"]
    assert all(name.isidentifier() and name[0].isupper() for name in schemas)
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(DOCUMENT))) <= set(schemas)
    names = [one.name for one in all_operations(DOCUMENT)]
    assert len(names) == len(set(names))


def test_every_endpoint_has_a_summary_and_every_body_an_example_that_it_accepts():
    for one in all_endpoints():
        assert one.route.__doc__, one.path
        if "body" in one.types:
            assert one.example is not None, one.path
            codec.decode(json.dumps(one.example), one.types["body"])


def test_every_error_code_in_the_source_is_documented():
    declared = re.compile(r'^class \w+Error\(.*\n(?:(?: {4}.*)?\n)*? {4}code = "(\w+)"', re.M)
    sources = Path(package.__file__).parent.rglob("*.py")
    codes = {code for path in sources for code in declared.findall(path.read_text("utf-8"))}
    assert {"invalid_input", "model_timeout"} <= codes
    assert codes - set(ERROR_CODES) == set()


async def test_real_events_match_the_stream_that_is_described_under_200(model, admin):
    responses = DOCUMENT["paths"][f"{PREFIX}/decisions"]["post"]["responses"]
    assert list(responses["201"]["content"]) == [JSON]
    schema = responses["200"]["content"]["text/event-stream"]["schema"]
    data_schemas = {
        one["properties"]["event"]["const"]: one["properties"]["data"]["contentSchema"]
        for one in schema["oneOf"]
    }
    await admin.write(INCIDENT)
    seen = set()

    for _ in ("answered", "failed"):
        response = await admin.post(
            "/decisions", json={"question": QUESTION}, headers={"Accept": "text/event-stream"}
        )
        async for name, data in events_of(response):
            if name != ":":
                validate({"event": name, "data": json.dumps(data)}, schema)
                validate(data, data_schemas[name])
                seen.add(name)
        model.says("Not JSON.")

    assert seen == set(data_schemas) == {"history", "decision", "error"}


async def test_the_document_is_served_with_no_key_and_revalidated(sentinel):
    served = await sentinel.anonymous.get("/openapi.json")
    assert ok(served) == json.loads(json.dumps(DOCUMENT))
    cached = {"If-None-Match": served.headers["etag"]}
    assert (await sentinel.anonymous.get("/openapi.json", headers=cached)).status_code == 304
    assert (await sentinel.anonymous.get("/v1/client.js", headers=cached)).status_code == 200


async def test_the_reference_has_every_operation_and_error_and_links_only_to_itself(sentinel):
    page = await sentinel.anonymous.get("/docs")
    attributes = []
    parser = HTMLParser()
    parser.handle_starttag = lambda _tag, given: attributes.extend(given)
    parser.feed(page.text)
    ids = {value for name, value in attributes if name == "id"}
    links = {value for name, value in attributes if name in ("href", "src")} - {"data:,"}

    assert {one.name for one in all_operations(DOCUMENT)} <= ids
    assert all(f"<code>{code}</code>" in page.text for code in ERROR_CODES)
    assert {link[1:] for link in links if link.startswith("#")} <= ids
    for link in (link for link in links if not link.startswith("#")):
        assert "//" not in link
        assert (await sentinel.anonymous.get(f"/{link}")).status_code == 200


def test_the_references_example_answers_fit_their_schemas():
    for one in all_operations(DOCUMENT):
        if example := answer_example(one):
            validate(json.loads(example), one.answers[JSON]["schema"])


async def test_options_lists_the_methods_that_the_document_does(sentinel):
    for path, methods in DOCUMENT["paths"].items():
        answer = await sentinel.anonymous.options(re.sub(r"{\w+}", "x", path))
        assert set(answer.headers["allow"].lower().split(", ")) == {*methods, "options"}, path


async def test_a_filter_of_null_is_refused_rather_than_ignored(admin):
    assert "risk_level" in refused(await admin.get("/decisions?risk_level=null"), 422)
    assert await admin.items("/decisions", flag="null") == []
