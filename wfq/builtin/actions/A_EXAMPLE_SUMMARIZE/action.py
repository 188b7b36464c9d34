"""A model's summary of a text. The other fields of the input pass through, for pipelines."""

from typing import Any

REQUEST = "Summarize the text below in three sentences at most. Answer with the summary alone."


def execute(input: dict[str, Any], ctx: Any) -> dict[str, Any]:
    prompt = "\n\n".join(filter(None, (REQUEST, input.get("title"), input["content"])))
    summary = ctx.capabilities.llm(prompt).text.strip()
    others = {key: value for key, value in input.items() if key != "content"}
    return {**others, "summary": summary, "word_count": len(summary.split())}
