import json
from typing import Any

from django import forms

from memory_gov.core import jsontext
from memory_gov.core.errors import Invalid
from memory_gov.core.text import clean_text
from reviews.models import Blocks, Op, Outcome, Proposal, Reach
from reviews.services.constraints import Block
from reviews.services.graduating import Keep
from reviews.services.voting import Ballot

KEEP_CHOICES = [("", "This case only"), ("preference", "My standing preference"), ("lesson", "Propose as a lesson")]


def _lines(rows: int, **attrs: str) -> forms.Textarea:
    return forms.Textarea({"rows": rows, **attrs})


class ReasonForm(forms.Form):
    reason = forms.CharField(
        required=False, widget=_lines(2), help_text="The agent reads the reason, and nothing else you write."
    )


class RulingForm(ReasonForm):
    """One form for all four answers; the button that was pressed is the outcome."""

    outcome = forms.ChoiceField(choices=[choice for choice in Outcome.choices if choice[0] != Outcome.REVOKE])
    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    args = forms.CharField(label="Arguments", required=False, widget=_lines(8, spellcheck="false"))
    content = forms.CharField(label="Text", required=False, widget=_lines(4))
    blocks = forms.ChoiceField(label="Go on denying", choices=Blocks.choices, required=False, widget=forms.RadioSelect)
    arguments = forms.MultipleChoiceField(
        label="Arguments that must match", required=False, widget=forms.CheckboxSelectMultiple
    )
    reach = forms.ChoiceField(label="Where", required=False)
    until = forms.CharField(
        label="Until (optional)", required=False, help_text="A condition that the agent can file evidence against."
    )
    further_tools = forms.CharField(
        label="Also block these tools (optional)", required=False, help_text="Separate names with commas."
    )
    keep = forms.ChoiceField(
        label="What you wrote applies to", choices=KEEP_CHOICES, required=False, widget=forms.RadioSelect
    )
    keep_text = forms.CharField(label="The general rule, if it is not the reason", required=False, widget=_lines(2))

    def __init__(self, proposal: Proposal, data: Any = None, *, may_ratify: bool) -> None:
        self.proposal = proposal
        args = json.dumps(proposal.final_args, indent=2, ensure_ascii=False)
        super().__init__(
            data, initial={"args": args, "content": proposal.final_content, "blocks": Blocks.TOOL, "keep": ""}
        )
        if proposal.op == Op.ACTION:
            has_user = proposal.case is not None and proposal.case.end_user_id is not None
            offered = {Reach.CASE: True, Reach.USER: has_user, Reach.PROJECT: may_ratify}
            self.fields["reach"].choices = [(reach.value, reach.label) for reach in Reach if offered[reach]]  # type: ignore[attr-defined]
            self.fields["arguments"].choices = [(name, name) for name in proposal.args or {}]  # type: ignore[attr-defined]
        else:
            for name in ("args", "blocks", "arguments", "reach", "until", "further_tools"):
                del self.fields[name]
        if proposal.op not in (Op.ADD, Op.MODIFY):
            del self.fields["content"]

    def ballot(self) -> Ballot:
        data = self.cleaned_data
        outcome = data["outcome"]
        edit = self._edit() if outcome in (Outcome.APPROVE, Outcome.CORRECT) else {}
        return Ballot(
            outcome,
            data["reason"],
            block=self._block() if outcome == Outcome.REJECT and "blocks" in self.fields else Block(),
            keep=Keep(data["keep"], data["keep_text"]) if data["keep"] else None,
            seen=data["seen"] or None,
            **edit,
        )

    def _edit(self) -> dict[str, Any]:
        name = next((name for name in ("args", "content") if self.cleaned_data.get(name)), None)
        if name is None:
            return {}
        typed = self.cleaned_data[name]
        value = jsontext.parse(typed, field=name) if name == "args" else clean_text(typed, field=name, limit=len(typed))
        if self.cleaned_data["outcome"] == Outcome.CORRECT:
            return {name: value}
        shown = (
            (self.proposal.final_args, self.proposal.args)
            if name == "args"
            else (self.proposal.final_content, self.proposal.content)
        )
        if jsontext.canonical(value) not in map(jsontext.canonical, shown):
            raise Invalid("you have edited this. Choose “Approve as corrected”, or undo the edit.", field=name)
        return {}

    def _block(self) -> Block:
        data = self.cleaned_data
        blocks = data["blocks"] or Blocks.TOOL
        tools = tuple(name for name in data["further_tools"].replace(";", ",").split(",") if name.strip())
        arguments = tuple(data["arguments"]) if blocks == Blocks.ARGUMENTS else ()
        return Block(blocks, arguments, tools, data["reach"] or Reach.CASE, data["until"])
