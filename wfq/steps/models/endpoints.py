"""Calls to a lane's endpoint, through pydantic-ai's model layer."""

import asyncio
import traceback
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from wfq.model.lanes import Lane
from wfq.model.prices import cost_usd, is_free
from wfq.model.usage import Usage
from wfq.model.values import dump
from wfq.steps.models import troubles
from wfq.steps.models.conversation import Reply, Request, ToolCall, ToolResult
from wfq.steps.models.protocols import Connection, connect


class Endpoints:
    """For one event loop. Calls to a lane share its connections."""

    def __init__(self) -> None:
        self._connections: dict[tuple[Lane, str], asyncio.Task[Connection]] = {}

    async def send(self, lane: Lane, key: str, request: Request, attempt: int) -> Reply:
        if (lane, key) not in self._connections:
            # Importing an SDK takes seconds, which the calls in flight should not wait for.
            connecting = asyncio.create_task(asyncio.to_thread(connect, lane, key))
            self._connections[lane, key] = connecting
        connection = await asyncio.shield(self._connections[lane, key])
        request = replace(
            request,
            flex=request.flex and lane.has_flex,
            schema=request.schema if lane.structured else None,
            max_tokens=min(filter(None, (request.max_tokens, lane.max_tokens)), default=None),
        )
        while True:
            try:
                response = await _call(connection, request)
                break
            except ModelAPIError as error:
                if request.flex and troubles.refuses_flex(error):
                    request = replace(request, flex=False)
                elif request.schema and troubles.refuses_schema(error):
                    request = replace(request, schema=None)  # The instructions still hold it.
                else:
                    raise troubles.of_call(request.lane, lane, key, error, attempt) from None
            except (TypeError, AttributeError):  # The SDKs take any JSON for a reply, and trip.
                raise troubles.of_nonsense(request.lane, lane, traceback.format_exc()) from None
        usage = _usage(lane, response)
        if trouble := troubles.of_reply(request.lane, response, usage):
            raise trouble
        calls = tuple(map(_call_of, response.tool_calls))
        return Reply(response.text or "", calls=calls, usage=usage, original=response)

    async def close(self) -> None:
        for connecting in self._connections.values():
            await (await connecting).close()


async def _call(connection: Connection, request: Request) -> wire.ModelResponse:
    asked = {
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "openai_service_tier": "flex" if request.flex else None,
    }
    settings = connection.settings | {name: v for name, v in asked.items() if v is not None}
    held_to = connection.hold_to(request.schema) if request.schema else None
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=tool.schema,
            strict=False,
        )
        for tool in request.tools
    ]
    return await model_request(
        connection.model,
        list(_messages(request)),
        model_settings=cast(ModelSettings, settings),
        model_request_parameters=ModelRequestParameters(
            function_tools=tools, output_mode="native" if held_to else "text", output_object=held_to
        ),
        instrument=False,
    )


def _messages(request: Request) -> Iterator[wire.ModelMessage]:
    parts: list[wire.ModelRequestPart] = []
    if request.instructions:
        parts.append(wire.SystemPromptPart(request.instructions))
    for message in request.messages:
        if isinstance(message, str):
            parts.append(wire.UserPromptPart(message))
        elif isinstance(message, ToolResult):
            result = wire.ToolReturnPart(message.call.name, message.content, message.call.id)
            parts.append(replace(result, outcome="failed") if message.failed else result)
        else:
            assert isinstance(message.original, wire.ModelResponse)
            yield from (wire.ModelRequest(parts), message.original)
            parts = []
    yield wire.ModelRequest(parts)


def _call_of(call: wire.ToolCallPart) -> ToolCall:
    arguments = call.args or {}
    text = arguments if isinstance(arguments, str) else dump(arguments).decode()
    return ToolCall(call.tool_call_id, call.tool_name, text)


def _usage(lane: Lane, response: wire.ModelResponse) -> Usage:
    usage = Usage(model=(response.model_name or lane.model)[:200])
    tokens, details = response.usage, response.provider_details or {}
    if isinstance(tier := details.get("service_tier"), str):
        usage["tier"] = tier[:50]
    # No prompt has no tokens, so zero is a server that does not count.
    if tokens.input_tokens:
        usage |= {"tokens_in": tokens.input_tokens, "tokens_out": tokens.output_tokens}
    if tokens.input_tokens or is_free(lane):
        cost = cost_usd(lane, usage["model"], tokens, details)
        usage |= {} if cost is None else {"cost_usd": cost}
    return usage
