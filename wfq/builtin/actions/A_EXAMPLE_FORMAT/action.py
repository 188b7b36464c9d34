"""A summary as Markdown. The other fields of the input pass through, for pipelines."""

import re
from typing import Any


def execute(input: dict[str, Any], ctx: object) -> dict[str, Any]:
    title = " ".join(input.get("title", "").split()) or "Summary"
    sentences = re.split(r"(?<=[.!?]) ", " ".join(input["summary"].split()))
    blocks = [f"# {title}", "\n".join(f"- {sentence}" for sentence in sentences if sentence)]
    if "word_count" in input:
        blocks.append(f"Words: {input['word_count']}")
    others = {key: value for key, value in input.items() if key != "summary"}
    return {**others, "formatted": "\n\n".join(filter(None, blocks)), "format": "markdown"}
