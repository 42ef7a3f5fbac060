"""Users' text as it enters a prompt: JSON on one line, with nothing hidden in it."""

import json
import re

# Unicode's default-ignorable code points (zero-width, direction, tag and variation marks, fillers),
# control characters that aren't white space, and surrogates.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
# Local servers read `<|im_start|>`, `</s>` or `[INST]` in a message as the start of a new turn.
_TEMPLATE_MARK = re.compile(
    r"<(?=[|｜/A-Za-z])|\[(?=/?(?:INST|SYSTEM_PROMPT|\w{0,10}TOOL|THINK|gMASK))"
)


def quoted(text: str) -> str:
    """A JSON string. A model that copies from it into its own JSON writes the original words."""
    written = json.dumps(" ".join(_INVISIBLE.sub("", text).split()), ensure_ascii=False)
    return _TEMPLATE_MARK.sub(lambda mark: f"\\u{ord(mark[0]):04x}", written)


def quoted_json(value: object) -> str:
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, dict):
        pairs = (f"{quoted(str(key))}: {quoted_json(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(quoted_json, value))}]"
    return json.dumps(value)
