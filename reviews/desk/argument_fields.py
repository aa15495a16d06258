"""The form fields for a call's arguments."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from django import forms

from memory_gov.core.markup import without_hidden
from reviews.desk.arguments import Part

MOST_PARTS = 300  # Beyond this only the JSON is offered. A form may send 1,000 fields.
LONG_TEXT = 60
_NOTES = {"quoted": "Hidden characters are written as escapes. Keep the quotes.", "json": "Any JSON value."}


@dataclass(frozen=True)
class Row:
    part: Part
    title: str
    field: forms.BoundField | None
    remove: forms.BoundField | None
    rows: list["Row"]

    @property
    def is_filled(self) -> bool:
        return bool(self.field.value()) if self.field is not None else any(row.is_filled for row in self.rows)


def fits_a_form(root: Part) -> bool:
    return next(islice(root.walk(), MOST_PARTS, None), None) is None


def fields_for(root: Part) -> dict[str, forms.Field]:
    fields: dict[str, forms.Field] = {}
    for part in root.walk():
        label = without_hidden(part.label)
        if not part.is_group:
            fields[part.name] = forms.CharField(
                required=False,
                strip=False,
                initial=part.shown,
                help_text=_NOTES.get(part.kind) or without_hidden(part.hints.description[:200]),
                widget=_widget(part, {"aria-label": label}),
            )
        if part.removable:
            widget = forms.CheckboxInput({"aria-label": f"Remove {label}"})
            fields[f"{part.name}-remove"] = forms.BooleanField(required=False, widget=widget)
    return fields


def rows_of(group: Part, form: forms.Form) -> list[Row]:
    return [
        Row(
            part,
            _title(part),
            None if part.is_group else form[part.name],
            form[f"{part.name}-remove"] if part.removable else None,
            rows_of(part, form),
        )
        for part in group.children
    ]


def _title(part: Part) -> str:
    step = part.path[-1]
    return step if isinstance(step, str) else "Add one" if part.spare else f"Item {step + 1}"


def _widget(part: Part, attrs: dict[str, Any]) -> forms.Widget:
    if part.kind == "choice":
        choices = [
            (text, without_hidden(each) if isinstance(each, str) else text) for text, each in part.choices.items()
        ]
        return forms.Select(attrs, [("", "Not set"), *choices] if part.spare else choices)
    attrs |= {"autocomplete": "off"} | ({"placeholder": "Not set"} if part.spare else {})
    if part.kind == "text" and ("\n" in part.shown or len(part.shown) > LONG_TEXT):
        return forms.Textarea(attrs | {"rows": 3})
    return forms.TextInput(attrs | ({} if part.kind == "text" else {"class": "literal", "spellcheck": "false"}))
