"""The parts of a SARIF 2.1 log that findings are read from. Tools add much else."""

from typing import Any

from msgspec import Struct


class _Part(Struct, kw_only=True, rename="camel", frozen=True, gc=False):
    def __post_init__(self) -> None:
        """Let other threads run while a long log is read, as `Input` does."""


class SarifText(_Part, frozen=True):
    text: str | None = None
    markdown: str | None = None
    id: str | None = None
    arguments: list[str] | None = None


class Configuration(_Part, frozen=True):
    level: str | None = None
    enabled: bool | None = None


class Rule(_Part, frozen=True):
    id: str
    name: str | None = None
    short_description: SarifText | None = None
    message_strings: dict[str, SarifText] | None = None
    default_configuration: Configuration | None = None
    properties: dict[str, Any] | None = None


class Component(_Part, frozen=True):
    name: str
    rules: list[Rule] | None = None
    global_message_strings: dict[str, SarifText] | None = None


class SarifTool(_Part, frozen=True):
    driver: Component
    extensions: list[Component] | None = None


class SarifIndex(_Part, frozen=True):
    index: int = -1


class RuleReference(SarifIndex, frozen=True):
    id: str | None = None
    tool_component: SarifIndex = SarifIndex()


class ArtifactLocation(SarifIndex, frozen=True):
    uri: str | None = None


class Artifact(_Part, frozen=True):
    location: ArtifactLocation | None = None


class Region(_Part, frozen=True):
    start_line: int | None = None
    snippet: SarifText | None = None


class PhysicalLocation(_Part, frozen=True):
    artifact_location: ArtifactLocation | None = None
    region: Region | None = None


class LogicalLocation(_Part, frozen=True):
    name: str | None = None
    fully_qualified_name: str | None = None


class Location(_Part, frozen=True):
    physical_location: PhysicalLocation | None = None
    logical_locations: list[LogicalLocation] | None = None


class Suppression(_Part, frozen=True):
    status: str | None = None


class Result(_Part, frozen=True):
    rule_id: str | None = None
    rule_index: int = -1
    rule: RuleReference = RuleReference()
    kind: str = "fail"
    level: str | None = None
    message: SarifText = SarifText()
    locations: list[Location] | None = None
    suppressions: list[Suppression] | None = None
    baseline_state: str | None = None
    properties: dict[str, Any] | None = None


class Override(_Part, frozen=True):
    descriptor: RuleReference
    configuration: Configuration


class Notification(_Part, frozen=True):
    level: str = "warning"
    locations: list[Location] | None = None


class Invocation(_Part, frozen=True):
    execution_successful: bool = True
    tool_execution_notifications: list[Notification] | None = None
    tool_configuration_notifications: list[Notification] | None = None
    rule_configuration_overrides: list[Override] | None = None


class SarifRun(_Part, frozen=True):
    tool: SarifTool
    results: list[Result] | None = None
    artifacts: list[Artifact] | None = None
    invocations: list[Invocation] | None = None


class SarifLog(_Part, frozen=True):
    version: str
    runs: list[SarifRun]
