"""Pydantic AI: a waiting call becomes a deferred approval, and the queue answers it.

Approving the deferred call only lets the tool be tried again. The approval that counts is claimed inside the
toolset, so a history that is resumed twice, or approved by hand, runs nothing that a reviewer did not approve.
"""

import dataclasses
import inspect
import time
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Unpack

from pydantic_ai import ApprovalRequired, DeferredToolRequests, DeferredToolResults, RunContext, ToolDenied, ToolReturn
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from . import routes
from .arguments import type_hints
from .call import Call, Options, Outcome, check_options, names
from .errors import ConfigurationError, Denied, Pending
from .session import Session
from .steps import arun

__all__ = ["Guard", "answer"]


class Guard(AbstractCapability[Any]):
    """Puts an agent's tools, or only those named, behind the gate.

    A call not ruled within `wait` seconds ends the run with `DeferredToolRequests`.
    """

    def __init__(
        self, gov: Session, tools: Collection[str] | None = None, *, wait: float = 0, **options: Unpack[Options]
    ) -> None:
        check_options(options, "Guard", None)
        self._settings = (gov, None if tools is None else names(tools), wait, options)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # It holds a connection, so it cannot come from a spec file.

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, *self._settings)


async def answer(gov: Session, requests: DeferredToolRequests, *, wait: float = 0) -> DeferredToolResults | None:
    """The results to resume with, or None if a call still waits after `wait` seconds in all.

    Deferred calls that did not come from a `Guard` are left for the caller to add.
    """
    deadline = time.monotonic() + wait
    results = DeferredToolResults()
    for part in requests.approvals:
        if asked := requests.metadata.get(part.tool_call_id, {}).get("memory_gov"):
            decision = await arun(routes.gate(gov, **asked["request"], claim=False, wait=deadline - time.monotonic()))
            if decision.verdict == "wait":
                return None
            results.approvals[part.tool_call_id] = ToolDenied(decision.message) if decision.verdict == "deny" else True
    return results


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    gov: Session
    guarded: frozenset[str] | None
    wait: float
    options: Options

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        if absent := (self.guarded or frozenset()) - tools.keys():
            # Not an error, because a tool may be hidden for some steps of a run.
            warnings.warn(f"Guard names {min(absent)!r}, but the agent has no such tool.", stacklevel=1)
        elif secret := names(self.options.get("secret")):
            self._check_secrets(secret, {name: tools[name] for name in self.guarded or tools})
        return tools

    def _check_secrets(self, secret: frozenset[str], guarded: dict[str, ToolsetTool[Any]]) -> None:
        """A misspelt name would send the secret."""
        taken = {argument for name, tool in guarded.items() for argument in _arguments(name, tool)}
        if unknown := secret - taken:
            complaint = f"No guarded tool has an argument {min(unknown)!r} to keep secret."
            if self.guarded:
                raise ConfigurationError(complaint)
            warnings.warn(complaint, stacklevel=1)  # Its tool may only be hidden for this step.

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if self.guarded is not None and name not in self.guarded:
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        schema = tool.tool_def.parameters_json_schema
        call = Call(
            self.gov, name, tool_args, self.options, call_id=ctx.tool_call_id, schema=schema, hints=_hints(name, tool)
        )

        async def start(approved: dict[str, Any]) -> Any:
            return await self.wrapped.call_tool(name, approved, ctx, tool)

        try:
            outcome = await arun(call.perform(start, wait=self.wait))
        except Pending as pending:
            asked = {"proposal_id": pending.decision.proposal_id, "message": str(pending), "request": call.request}
            raise ApprovalRequired({"memory_gov": asked}) from None
        except Denied as denied:
            return str(denied)
        if isinstance(outcome.value, ToolReturn):
            told = Outcome(outcome.value.return_value, outcome.note).for_model()
            return dataclasses.replace(outcome.value, return_value=told)
        return outcome.for_model()


def _function(name: str, tool: ToolsetTool[Any]) -> Any:
    source = getattr(getattr(tool, "source_tool", tool), "toolset", None)
    return getattr(getattr(source, "tools", {}).get(name), "function", None)


def _arguments(name: str, tool: ToolsetTool[Any]) -> Collection[str]:
    """The function's own names where it has them: for a lone model argument, the schema lists the model's fields."""
    parameters = inspect.signature(function).parameters if (function := _function(name, tool)) else None
    if parameters is None or any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return tool.tool_def.parameters_json_schema.get("properties", {})
    return parameters


def _hints(name: str, tool: ToolsetTool[Any]) -> dict[str, Any]:
    """The function's annotations, which give a type to a correction where the model sent None."""
    function = _function(name, tool)
    return type_hints(function) if function else {}
