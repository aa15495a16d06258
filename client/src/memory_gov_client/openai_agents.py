"""OpenAI Agents SDK: a run is interrupted for approval as usual, and the queue answers it.

The SDK's approval only lets the tool be invoked. The approval that counts is claimed inside the tool, so a saved
state that is resumed twice, or approved by hand, runs nothing that a reviewer did not approve.
"""

import asyncio
import dataclasses
import functools
import inspect
import json
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Unpack

from agents import FunctionTool, ModelBehaviorError, RunContextWrapper, RunState, function_tool
from agents.function_schema import function_schema
from agents.tool_context import ToolContext

from .call import Call, Options, check_options, names
from .errors import Denied, Pending
from .replies import Decision
from .session import Session
from .signatures import Parameters
from .steps import arun

__all__ = ["answer", "guard"]

_call_id: ContextVar[str] = ContextVar("memory_gov_call_id")


def guard(gov: Session, **options: Unpack[Options]) -> Callable[[FunctionTool | Callable[..., Any]], FunctionTool]:
    """Put a function, or a tool made by `function_tool`, behind the gate."""

    def decorate(target: FunctionTool | Callable[..., Any]) -> FunctionTool:
        tool = target if isinstance(target, FunctionTool) else function_tool(target)
        gate = _Gate(gov, tool, options)
        return dataclasses.replace(tool, on_invoke_tool=gate.invoke, needs_approval=gate)

    return decorate


async def answer(state: RunState[Any, Any], *, wait: float = 0) -> list[Decision]:
    """Approve or reject the state's interruptions as reviewers ruled, waiting up to `wait` seconds in all.

    Returns the calls that still wait. Interruptions of tools that are not guarded are left to the caller.
    """
    deadline = time.monotonic() + wait
    waiting = []
    for item in state.get_interruptions():
        gates = (getattr(tool, "needs_approval", None) for tool in item.agent.tools)
        gate = next((g for g in gates if isinstance(g, _Gate) and g.name == (item.qualified_name or item.name)), None)
        if gate is None:
            continue
        decision = await gate.look(item.arguments or "", item.call_id or "", wait=deadline - time.monotonic())
        if decision and decision.verdict == "wait":
            waiting.append(decision)
        elif decision and decision.verdict == "deny":
            state.reject(item, rejection_message=decision.message)
        else:
            state.approve(item)
    return waiting


class _Validated(Exception):
    """Carries the arguments out of the SDK's validation, in place of running the tool."""


class _Gate:
    def __init__(self, gov: Session, tool: FunctionTool, options: Options) -> None:
        try:
            function = tool.__wrapped__
        except AttributeError:
            raise TypeError(
                f"{tool.name} was not made from a function, so its validated arguments cannot be shown to a "
                "reviewer. Guard a function that calls it, or put an MCP server behind the proxy."
            ) from None
        self.name = tool.qualified_name
        self._gov = gov
        self._function = function
        self._schema = tool.params_json_schema
        self._parameters = Parameters(function)
        check_options(options, self.name, self._parameters.names)
        context = self._parameters.first if function_schema(function, strict_json_schema=False).takes_context else None
        self._options: Options = {**options, "ignore": names(options.get("ignore")) | names(context)}

        # Both stand-ins have the function's signature, so the SDK validates for them exactly as it would for it.
        @functools.wraps(function)
        async def stop(*args: Any, **kwargs: Any) -> Any:
            raise _Validated(args, kwargs)

        @functools.wraps(function)
        async def perform(*args: Any, **kwargs: Any) -> Any:
            try:
                return (await arun(self._call(args, kwargs, _call_id.get()).perform(self._start))).for_model()
            except (Pending, Denied) as withheld:  # Raised, the SDK would turn it into "an error occurred".
                return str(withheld)

        build = functools.partial(function_tool, name_override=tool.name, strict_mode=tool.strict_json_schema)
        self._validate = build(stop, failure_error_function=None).on_invoke_tool
        self._perform = dataclasses.replace(tool, on_invoke_tool=build(perform).on_invoke_tool).on_invoke_tool

    async def __call__(self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        """The tool's `needs_approval`."""
        decision = await self.look(json.dumps(arguments), call_id)
        return decision is not None and decision.verdict == "wait"

    async def invoke(self, context: ToolContext[Any], arguments: str) -> Any:
        # Being a plain method also keeps the SDK from skipping `needs_approval` when validation changes a value.
        token = _call_id.set(context.tool_call_id)
        try:
            return await self._perform(context, arguments)
        finally:
            _call_id.reset(token)

    async def look(self, arguments: str, call_id: str, *, wait: float = 0) -> Decision | None:
        """The gate's answer without claiming it, or None for arguments that the SDK will refuse anyway."""
        context = ToolContext(None, tool_name=self.name, tool_call_id=call_id, tool_arguments=arguments)
        try:
            await self._validate(context, arguments)
        except _Validated as validated:
            args, kwargs = validated.args
            return await arun(self._call(args, kwargs, call_id).ask(wait=wait, claim=False))
        except ModelBehaviorError:
            pass
        return None

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], call_id: str) -> Call:
        values = self._parameters.values(args, kwargs)
        hints = self._parameters.hints
        return Call(self._gov, self.name, values, self._options, call_id=call_id, schema=self._schema, hints=hints)

    def _start(self, approved: dict[str, Any]) -> Any:
        if inspect.iscoroutinefunction(self._function):
            return self._parameters.call(self._function, approved)
        return asyncio.to_thread(self._parameters.call, self._function, approved)
