"""Checks a reviewer's correction against the JSON Schema that the agent sent. The schema is not trusted."""

from collections.abc import Iterator
from typing import Any

import jsonschema
import re2
from referencing import Registry
from referencing.exceptions import Unresolvable


def first_fault(args: dict[str, Any], schema: Any) -> str:
    base = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    # An empty registry keeps `$ref` from fetching a URL.
    validator = jsonschema.validators.extend(base, {"pattern": _pattern})(_tamed(schema), registry=Registry())
    try:
        error = jsonschema.exceptions.best_match(validator.iter_errors(args))
    except (Unresolvable, RecursionError):
        return "the tool's schema refers to something that cannot be resolved, so a correction cannot be checked."
    if error is None:
        return ""
    where = ".".join(map(str, error.absolute_path)) or "the arguments"
    return f"the tool would not accept {where}: {error.message[:300]}."


def _tamed(schema: Any) -> Any:
    """Without the keywords that would reach the library's backtracking expressions. The tool still checks them."""
    if isinstance(schema, list):
        return [_tamed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    dropped = {"$schema", "unevaluatedProperties"}
    if "patternProperties" in schema:
        dropped |= {"patternProperties", "additionalProperties"}
    return {keyword: _tamed(value) for keyword, value in schema.items() if keyword not in dropped}


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[jsonschema.ValidationError]:
    # Linear-time matching, because this runs under the project's lock. A pattern that RE2 lacks is left to the tool.
    options = re2.Options()
    options.log_errors = False
    try:
        matches = not isinstance(value, str) or re2.search(pattern, value, options)
    except re2.error:
        return
    if not matches:
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")
