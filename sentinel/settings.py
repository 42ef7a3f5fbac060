"""Every setting. Each is read from the variable `SENTINEL_` + its name in capitals."""

import os
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sentinel.errors import InvalidInputError, SetupError
from sentinel.schemas import codec

Count = Annotated[int, Meta(ge=1)]
CountOrOff = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(gt=0)]


class Settings(Struct, kw_only=True, frozen=True):
    data_dir: str | None = None
    cache_dir: str | None = None
    database_url: str | None = None
    database_pool_size: Count = 10
    redis_url: str | None = None

    model: str | None = None
    model_url: str | None = None
    model_api_key: str | None = None
    model_api: Literal["openai", "anthropic"] = "openai"
    model_timeout_seconds: Seconds = 180
    model_context_tokens: Count | None = None
    model_output_tokens: Count | None = None
    model_output_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    model_temperature: Annotated[float, Meta(ge=0, le=2)] | Literal["omit"] | None = None
    model_effort: Annotated[str, Meta(pattern=r"^[a-z]{1,20}$")] | None = None
    model_concurrency: Count = 512
    support_checker: str = "default"

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    index_memory_mb: Count = 2048
    hindsight_url: str | None = None
    hindsight_api_key: str | None = None

    policy_ttl_days: Annotated[float, Meta(gt=0, le=36_500)] = 365
    sweep_seconds: Seconds = 60
    run_jobs: bool = True
    retain_min_risk: Literal["LOW", "MEDIUM", "HIGH", "CRITICAL"] = "HIGH"

    rate_limit: CountOrOff = 60_000
    model_calls_per_minute: CountOrOff = 6_000
    max_requests_in_flight: Count = 1_000
    cors_origins: str = ""
    public_url: str | None = None
    webhook_private_hosts: str = ""
    metrics_token: str | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = None
    oidc_name_claim: str = "email"
    oidc_groups_claim: str = "groups"
    oidc_groups: str | None = None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        written = {
            field.name: value
            for field in msgspec.structs.fields(cls)
            if (value := environment.get(variable_name(field.name), "").strip())
        }
        for name, recase in _CASELESS.items():
            if name in written:
                written[name] = recase(written[name])
        try:
            return codec.convert(written, cls, strict=False)
        except InvalidInputError as error:
            name, _, cause = error.detail.partition(": ")
            raise SetupError(f"{variable_name(name)} is not valid. {cause}") from error


_CASELESS = {
    "retain_min_risk": str.upper,
    "log_level": str.upper,
    "model_api": str.lower,
    "model_effort": str.lower,
}


def variable_name(setting: str) -> str:
    return f"SENTINEL_{setting.upper()}"


def comma_separated(setting: str) -> list[str]:
    return [item.strip() for item in setting.split(",") if item.strip()]
