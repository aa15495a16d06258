"""A call is a case, a tool and its arguments."""

from typing import Any

from memory_gov.access.models import Project
from memory_gov.core.errors import Invalid


def fingerprint(project: Project, case_id: int | None, tool: str, args_json: str) -> str:
    return project.fingerprint("call", case_id, tool, args_json)


def check_schema(schema: Any) -> None:
    """Refuse what is not a JSON Schema when the agent sends it, rather than when a reviewer needs it."""
    if schema is None:
        return
    import jsonschema  # Imported on first use: it adds 100 ms to every command's start.

    try:
        jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator).check_schema(schema)
    except (jsonschema.SchemaError, TypeError) as error:
        raise Invalid(
            f"is not a valid JSON Schema: {str(getattr(error, 'message', error))[:200]}.", field="schema"
        ) from None


def check_against_schema(args: dict[str, Any], schema: Any) -> None:
    if schema is None:
        return
    from reviews.schema_check import first_fault

    if fault := first_fault(args, schema):
        raise Invalid(fault, field="args")
