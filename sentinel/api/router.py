"""Every endpoint of the HTTP API."""

from sentinel.api.endpoints import Endpoint
from sentinel.api.routes import (
    access,
    audits,
    changes,
    decisions,
    entities,
    erasure,
    evidence,
    findings,
    imports,
    memories,
    reflect,
    reviews,
    webhooks,
)


def all_endpoints() -> list[Endpoint]:
    """List the endpoints under a namespace, in the order of the OpenAPI document."""
    return [
        *access.ENDPOINTS,
        *audits.ENDPOINTS,
        *changes.ENDPOINTS,
        *decisions.ENDPOINTS,
        *entities.ENDPOINTS,
        *erasure.ENDPOINTS,
        *evidence.ENDPOINTS,
        *findings.ENDPOINTS,
        *imports.ENDPOINTS,
        *memories.ENDPOINTS,
        *reflect.ENDPOINTS,
        *reviews.ENDPOINTS,
        *webhooks.ENDPOINTS,
    ]
