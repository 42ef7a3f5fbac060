"""The parts of a SARIF 2.1 log that findings are read from. Tools add much else."""

from typing import Any

from msgspec import Struct, field


class _Part(Struct, kw_only=True, rename="camel"):
    pass


class SarifText(_Part):
    text: str | None = None
    markdown: str | None = None
    id: str | None = None
    arguments: list[str] | None = None


class Configuration(_Part):
    level: str | None = None
    enabled: bool | None = None


class Rule(_Part):
    id: str
    name: str | None = None
    short_description: SarifText | None = None
    message_strings: dict[str, SarifText] | None = None
    default_configuration: Configuration | None = None
    properties: dict[str, Any] | None = None


class Component(_Part):
    name: str
    rules: list[Rule] | None = None
    global_message_strings: dict[str, SarifText] | None = None


class SarifTool(_Part):
    driver: Component
    extensions: list[Component] | None = None


class SarifIndex(_Part):
    index: int = -1


class RuleReference(SarifIndex):
    id: str | None = None
    tool_component: SarifIndex = field(default_factory=SarifIndex)


class ArtifactLocation(SarifIndex):
    uri: str | None = None


class Artifact(_Part):
    location: ArtifactLocation | None = None


class Region(_Part):
    start_line: int | None = None
    snippet: SarifText | None = None


class PhysicalLocation(_Part):
    artifact_location: ArtifactLocation | None = None
    region: Region | None = None


class LogicalLocation(_Part):
    name: str | None = None
    fully_qualified_name: str | None = None


class Location(_Part):
    physical_location: PhysicalLocation | None = None
    logical_locations: list[LogicalLocation] | None = None


class Suppression(_Part):
    status: str | None = None


class Result(_Part):
    rule_id: str | None = None
    rule_index: int = -1
    rule: RuleReference = field(default_factory=RuleReference)
    kind: str = "fail"
    level: str | None = None
    message: SarifText = field(default_factory=SarifText)
    locations: list[Location] | None = None
    suppressions: list[Suppression] | None = None
    baseline_state: str | None = None
    properties: dict[str, Any] | None = None


class Override(_Part):
    descriptor: RuleReference
    configuration: Configuration


class Notification(_Part):
    level: str = "warning"
    locations: list[Location] | None = None


class Invocation(_Part):
    execution_successful: bool = True
    tool_execution_notifications: list[Notification] | None = None
    tool_configuration_notifications: list[Notification] | None = None
    rule_configuration_overrides: list[Override] | None = None


class SarifRun(_Part):
    tool: SarifTool
    results: list[Result] | None = None
    artifacts: list[Artifact] | None = None
    invocations: list[Invocation] | None = None


class SarifLog(_Part):
    version: str
    runs: list[SarifRun]
