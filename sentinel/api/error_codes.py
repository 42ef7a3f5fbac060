"""Every `code` that a problem can have, with its status and what it means."""

ERROR_CODES = {
    "malformed_input": (400, "The body is not valid JSON in UTF-8."),
    "bad_request": (400, "The request itself can't be read."),
    "unauthenticated": (401, "No key or token was sent, or it is unknown, revoked or expired."),
    "forbidden": (403, "The caller lacks a role or scope, or belongs to another namespace."),
    "not_found": (404, "There is no such route, or no such record within the caller's scopes."),
    "method_not_allowed": (405, "The route exists, but not with this method."),
    "request_timeout": (408, "The body stopped arriving, or came too slowly."),
    "conflict": (409, "The record's present state doesn't allow this."),
    "too_large": (413, "The body is past its size limit."),
    "invalid_input": (422, "`detail` names a field that is unknown or not valid."),
    "rate_limited": (429, "A limit was reached. Wait as long as `Retry-After` says."),
    "internal_error": (500, "A fault in Sentinel. The log has it under `X-Request-Id`."),
    "setup_error": (500, "A setting is wrong, and only the operator can mend it."),
    "model_error": (502, "The model's server refused the call."),
    "model_unavailable": (502, "The model can't be reached, even after retries."),
    "model_refused": (502, "The model declined to answer."),
    "model_truncated": (502, "The model stopped at its token limit."),
    "model_answer_invalid": (502, "The model gave no valid answer, even after a repair."),
    "unavailable": (503, "The server is full, or something that it needs is down."),
    "model_timeout": (504, "The model didn't answer in time."),
}
