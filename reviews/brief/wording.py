"""Each thing in a brief, as text. Whatever an agent or an outsider wrote goes on quoted lines of its own."""

import json
import re
from typing import Any

from django.utils.text import Truncator

from lessons.models import Kind, Memory, MemoryScope
from memory_gov.core import jsontext
from memory_gov.core.text import one_line
from reviews.brief.layout import continued, quoted
from reviews.models import APPROVALS, MEMORY_OPS, Blocks, Constraint, Op, Proposal, Status

QUOTED_CHARS = 500


def ruling(proposal: Proposal) -> str:
    vote = proposal.ruling
    assert vote
    when = f"{proposal.settled_at:%Y-%m-%d %H:%M} UTC"
    under = " under a standing approval" if proposal.standing_id and proposal.status in APPROVALS else ""
    lines = [f"- {proposal.get_status_display().upper()} by {vote.role}{under} at {when}: {_subject(proposal)}"]
    if vote.reason:
        lines.append(f"  Reason: {one_line(vote.reason)}")
    if proposal.op == Op.ACTION:
        lines += _arguments(proposal) + _afterwards(proposal)
    elif proposal.op in MEMORY_OPS and proposal.status not in APPROVALS:
        about = "The memory, which stays" if proposal.op == Op.REMOVE else "The text, which is not memory"
        lines += _quotation(about, proposal.final_content)
    return "\n".join(lines)


def constraint(blocking: Constraint) -> str:
    text = f"- {', '.join(map(_name, blocking.tools))} is blocked"
    if blocking.blocks == Blocks.CALL:
        text += " for one exact call"
    elif blocking.blocks == Blocks.ARGUMENTS:
        text += f" for the rejected value of {', '.join(map(_name, blocking.match))}"
    if blocking.until:
        text += f" until a reviewer confirms: {one_line(blocking.until)}"
    return f"{text}\n  Reason: {one_line(blocking.reason)}\n  Constraint id: {blocking.pk}"


def waiting(proposal: Proposal) -> str:
    line = f"- {_subject(proposal)} (proposal {proposal.pk})"
    return "\n".join([line, *_arguments(proposal)]) if proposal.op == Op.ACTION else line


def memory(remembered: Memory) -> str:
    version = remembered.current
    if remembered.kind == Kind.NOTE:
        return f"- Unreviewed, written {version.created_at:%Y-%m-%d}:\n{quoted(version.content)}"
    whose = {MemoryScope.MEMBER.value: "The reviewer: ", MemoryScope.USER.value: "The user: "}
    topic = f"[{version.topic}] " if version.topic else ""
    return f"- {whose.get(remembered.scope, '')}{topic}{continued(version.content)}"


def _subject(proposal: Proposal) -> str:
    if proposal.op == Op.ACTION:
        return _name(proposal.tool) + (f" at the gate {_name(proposal.gate)}" if proposal.gate else "")
    if proposal.op == Op.LIFT:
        return f"lift the block on {_name(proposal.tool)}"
    return proposal.kind_label.lower()


def _arguments(proposal: Proposal) -> list[str]:
    if proposal.status == Status.CORRECTED:
        return _quotation("Arguments as corrected", jsontext.canonical(proposal.final_args))
    return _quotation("Arguments", proposal.args_json) if proposal.args else []


def _afterwards(proposal: Proposal) -> list[str]:
    run = proposal.run
    if run is None:
        return ["  Then: has not run." if proposal.status in APPROVALS else "  Then: did not run."]
    lines = [f"  Then: {run.get_state_display().lower()}."]
    return lines if run.result is None else lines + _quotation("Result, as the agent reported it", _json(run.result))


def _quotation(about: str, text: str) -> list[str]:
    return [f"  {about}:", quoted(Truncator(text[: 2 * QUOTED_CHARS]).chars(QUOTED_CHARS))] if text else []


def _name(name: str) -> str:
    """Agents choose the names of tools, gates and arguments, so one that could read as prose is put in quotes."""
    return name if re.fullmatch(r"[\w./:-]+", name) else one_line(_json(name))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
