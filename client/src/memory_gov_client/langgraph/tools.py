"""The gate through `interrupt`. Only the gate's answer runs a tool, never the value a graph is resumed with."""

import functools
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn, Unpack

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.messages.tool import ToolMessage, ToolOutputMixin
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.tools import tool as as_tool
from langchain_core.utils.pydantic import get_fields
from langgraph.prebuilt import ToolRuntime
from langgraph.types import interrupt

from ..arguments import type_hints
from ..call import Call, Options, Outcome, check_options, names
from ..errors import Denied, Pending
from ..guard import wrap
from ..replies import Decision
from ..session import Session
from ..steps import Steps, sleep

_tool_call_id: ContextVar[str | None] = ContextVar("memory_gov_tool_call_id", default=None)
_inside_tool: ContextVar[bool] = ContextVar("memory_gov_inside_tool", default=False)
_busy_by_task: Counter[str] = Counter()
_lock = threading.Lock()


def guard(
    gov: Session, *, wait: float = 0, **options: Unpack[Options]
) -> Callable[[BaseTool | Callable[..., Any]], BaseTool]:
    """Put a tool behind the gate. A call not ruled within `wait` seconds interrupts the graph.

    The case is `configurable["memory_gov_case"]`, else the client's, else the `thread_id`.
    """

    def decorate(target: BaseTool | Callable[..., Any]) -> BaseTool:
        tool = target if isinstance(target, BaseTool) else as_tool(target)
        check_options(options, tool.name, get_fields(tool.get_input_schema()).keys() | tool.args.keys())
        func, coroutine = _functions(tool)
        return _GuardedTool(
            **{name: getattr(tool, name) for name in BaseTool.model_fields if name != "args_schema"},
            args_schema=tool.args_schema or tool.get_input_schema(),
            func=func and wrap(func, functools.partial(_through_gate, gov, tool, func, options, wait)),
            coroutine=coroutine
            and wrap(coroutine, functools.partial(_through_gate, gov, tool, coroutine, options, wait)),
        )

    return decorate


class _GuardedTool(StructuredTool):
    """Hands the call's id to the function, which LangChain calls once it has validated the arguments."""

    def run(self, *args: Any, **kwargs: Any) -> Any:
        with _holding(_tool_call_id, kwargs.get("tool_call_id")):
            return super().run(*args, **kwargs)

    async def arun(self, *args: Any, **kwargs: Any) -> Any:
        with _holding(_tool_call_id, kwargs.get("tool_call_id")):
            return await super().arun(*args, **kwargs)


def _functions(tool: BaseTool) -> tuple[Any, Any]:
    if isinstance(tool, StructuredTool):
        return tool.func, tool.coroutine
    return tool._run, tool._arun if type(tool)._arun is not BaseTool._arun else None


def _through_gate(
    gov: Session,
    tool: BaseTool,
    function: Callable[..., Any],
    options: Options,
    wait: float,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Steps[Any]:
    configurable = ensure_config().get("configurable", {})
    task = configurable.get("checkpoint_ns", "")
    # A tool with one input may be given a bare string, which LangChain passes by position.
    positional = list(tool.args)[: len(args)]
    values = dict(zip(positional, args, strict=True)) | kwargs
    schema = tool.tool_call_schema
    case = configurable.get("memory_gov_case") or gov._scope()["case"] or configurable.get("thread_id")
    call = Call(
        gov,
        tool.name,
        values,
        {**options, "ignore": names(options.get("ignore")) | _injected(tool, function, values)},
        # A node's task keeps its name when the node runs again, so it serves where no model named the call.
        call_id=_tool_call_id.get() or task.rpartition(":")[2] or None,
        case=None if case is None else str(case),
        schema=schema if isinstance(schema, dict) else schema.model_json_schema(),  # type: ignore[union-attr]
        hints=type_hints(function),
    )
    nested, started = _inside_tool.get(), False

    def start(approved: dict[str, Any]) -> Any:
        nonlocal started
        started = True
        return function(*[approved.pop(name) for name in positional], **approved)

    try:
        with _busy(task), _holding(_inside_tool, True):
            return _reply(tool, (yield from call.perform(start, wait=wait)))
    except Denied as denied:
        if started:
            raise
        return (str(denied), None) if _has_artifact(tool) else str(denied)
    except Pending as pending:
        if started:
            raise
        decision = pending.decision
    # An interrupt ends the run, and with it any sibling between its claim and its report.
    while not nested and _busy_by_task[task]:
        yield sleep(0.01)
    _pause(call, decision)


def _pause(call: Call, decision: Decision) -> NoReturn:
    value = {
        "type": "memory_gov",
        "proposal_id": decision.proposal_id,
        "case": call.request["case"],
        "tool": call.request["tool"],
        "args": call.args,
        "message": decision.message,
        "url": decision.url,
    }
    with _lock:  # Parallel calls share the task's list of resume values.
        while True:  # `interrupt` returns once for each earlier resume, and then raises.
            interrupt(value)


def _injected(tool: BaseTool, function: Callable[..., Any], values: dict[str, Any]) -> set[str]:
    """State, store, runtime and config: the graph supplies them, and the model never sees them."""
    schema = tool.tool_call_schema
    if isinstance(schema, dict):  # Nothing validated these arguments, so reviewers must see whatever the model sent.
        return {name for name, hint in type_hints(function).items() if hint is RunnableConfig} | {
            name for name, value in values.items() if isinstance(value, ToolRuntime | BaseCallbackManager)
        }
    declared = {"callbacks", *type_hints(function), *get_fields(tool.get_input_schema())}
    return (declared & values.keys()) - getattr(schema, "model_fields", {}).keys() - tool.args.keys()


def _reply(tool: BaseTool, outcome: Outcome) -> Any:
    if _has_artifact(tool):
        content, artifact = (outcome.value, None) if not isinstance(outcome.value, list | tuple) else outcome.value
        return Outcome(content, outcome.note).for_model(), artifact
    if not isinstance(outcome.value, ToolOutputMixin):
        return outcome.for_model()
    update = getattr(outcome.value, "update", None)
    for message in update.get("messages", ()) if isinstance(update, dict) else [outcome.value]:
        if outcome.note and isinstance(message, ToolMessage):
            is_text = isinstance(message.content, str)
            message.content = f"{message.content}\n\n{outcome.note}" if is_text else [*message.content, outcome.note]
    return outcome.value


def _has_artifact(tool: BaseTool) -> bool:
    return tool.response_format == "content_and_artifact"


@contextmanager
def _holding(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def _busy(task: str) -> Iterator[None]:
    with _lock:
        _busy_by_task[task] += 1
    try:
        yield
    finally:
        with _lock:
            _busy_by_task[task] -= 1
            if not _busy_by_task[task]:
                del _busy_by_task[task]
