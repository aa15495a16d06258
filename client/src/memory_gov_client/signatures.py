"""A function's arguments as one mapping by name, and back."""

import inspect
from collections.abc import Callable, Mapping
from types import GenericAlias
from typing import Any

from .arguments import type_hints
from .errors import ArgumentError
from .schemas import rule_for


class Parameters:
    def __init__(self, function: Callable[..., Any]) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{function.__name__} is a generator, so it would run after its result was reported.")
        self._signature = inspect.signature(function)
        self._rest = next((p.name for p in self._signature.parameters.values() if p.kind is p.VAR_KEYWORD), None)
        self._declared = {name: p for name, p in self._signature.parameters.items() if name != self._rest}
        self.hints = type_hints(function)
        for name, parameter in self._declared.items():
            if parameter.kind is parameter.VAR_POSITIONAL:  # Its annotation is that of each item.
                self.hints[name] = GenericAlias(tuple, (self.hints.get(name, Any), ...))
        self.first = next(iter(self._declared), None)
        # With **kwargs, any name may be an argument.
        self.names = None if self._rest else list(self._declared)

    def values(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Every argument, defaults included, because reviewers must see all that will run."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        values = dict(bound.arguments)
        rest = values.pop(self._rest) if self._rest else {}
        if clashes := rest.keys() & values.keys():
            raise ArgumentError(f"Argument {min(clashes)!r} is given both by position and by name.")
        return values | rest

    def call(self, function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
        rest = {name: value for name, value in values.items() if name not in self._declared}
        if rest and not self._rest:
            raise ArgumentError(f"The approved call has an argument {min(rest)!r}, which the tool does not take.")
        # A default that filled the gap would be a value that no reviewer saw.
        if missing := self._declared.keys() - values.keys():
            raise ArgumentError(f"The approved call lacks argument {min(missing)!r}.")
        bound = self._signature.bind_partial()
        bound.arguments.update({name: values[name] for name in self._declared})
        if self._rest:
            bound.arguments[self._rest] = rest
        return function(*bound.args, **bound.kwargs)

    def schema(self, values: Mapping[str, Any], sent: Mapping[str, Any]) -> dict[str, Any]:
        """Enough JSON Schema to refuse a correction that drops, invents or mistypes an argument."""
        return {
            "type": "object",
            "properties": {name: rule_for(self.hints.get(name), values[name], sent[name]) for name in sent},
            "required": list(self._declared),
            "additionalProperties": bool(self._rest),
        }
