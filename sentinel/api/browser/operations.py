"""The OpenAPI document's operations, as the client's methods."""

import re
from dataclasses import dataclass

from sentinel.api.endpoints import JSON, PREFIX
from sentinel.api.json_schemas import referenced_name
from sentinel.api.streaming import EVENT_STREAM
from sentinel.schemas.schema import Schema

_POSTS_THAT_ONLY_READ = {"recall"}


@dataclass(frozen=True)
class Operation:
    """A method takes the path's parameters, then the body, then the query, then options."""

    method: str
    path: str
    spec: Schema
    schemas: dict[str, Schema]

    @property
    def name(self) -> str:
        return camel_case(self.spec["operationId"])

    @property
    def body(self) -> Schema:
        """By media type."""
        return dict(self.spec.get("requestBody", {}).get("content", {}))

    @property
    def answers(self) -> Schema:
        """By media type."""
        return {
            media: content
            for status, response in self.spec["responses"].items()
            if status.startswith("2")
            for media, content in response.get("content", {}).items()
        }

    @property
    def page_item(self) -> Schema | None:
        answer = self.answers.get(JSON, {}).get("schema", {})
        fields = self.schemas.get(referenced_name(answer), {}).get("properties", {})
        takes_cursor = any(one["name"] == "cursor" for one in self.parameters("query"))
        is_page = takes_cursor and {"items", "next_cursor"} <= fields.keys()
        return fields["items"]["items"] if is_page else None

    @property
    def traits(self) -> list[str]:
        holds = {
            "json": JSON in self.body,
            "upload": self.body and JSON not in self.body,
            "query": self.parameters("query"),
            "pages": self.page_item,
            "stream": EVENT_STREAM in self.answers,
            "keyed": any(one["name"] == "Idempotency-Key" for one in self.parameters("header")),
            "safe": self.method == "GET" or self.spec["operationId"] in _POSTS_THAT_ONLY_READ,
        }
        return [trait for trait, held in holds.items() if held]

    def parameters(self, place: str) -> list[Schema]:
        given = self.spec.get("parameters", [])
        return [one for one in given if one["in"] == place and one["name"] != "namespace"]


def all_operations(document: Schema) -> list[Operation]:
    return [
        Operation(method.upper(), path, spec, document["components"]["schemas"])
        for path, methods in document["paths"].items()
        for method, spec in methods.items()
    ]


def client_operations(document: Schema) -> list[Operation]:
    return [one for one in all_operations(document) if one.path.startswith(PREFIX)]


def camel_case(name: str) -> str:
    return re.sub(r"_+(.?)", lambda found: found[1].upper(), name)
