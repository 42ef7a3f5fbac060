"""Users' text as it enters a prompt: JSON on one line, with nothing hidden in it."""

import json
import re
from json.encoder import encode_basestring

from sentinel.text.invisible import INVISIBLE

# Local servers read `<|im_start|>`, `</s>` or `[INST]` in a message as the start of a new turn.
_TEMPLATE_MARK = re.compile(
    r"<(?=[|｜/A-Za-z])|\[(?=/?(?:INST|SYSTEM_PROMPT|\w{0,10}TOOL|THINK|gMASK))"
)


def quoted(text: str) -> str:
    """A JSON string. A model that copies from it into its own JSON writes the original words."""
    line = " ".join(text.split())
    if not (line.isascii() and line.isprintable()):
        line = " ".join(INVISIBLE.sub("", line).split())
    written = encode_basestring(line)
    if "<" not in written and "[" not in written:
        return written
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
