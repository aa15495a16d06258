"""An answer in plain sentences, fit to hand to a model."""

from django.utils.text import Truncator

from memory_gov.core import jsontext
from memory_gov.core.text import one_line
from reviews.gate.answers import Answer, Verdict
from reviews.models import Constraint, Proposal, Vote

_OUTCOMES = {
    "unknown": "No result was reported, so it may or may not have taken effect.",
    "succeeded": "It succeeded.",
    "failed": "It failed.",
}
_ENDINGS = {
    "stopped": "People have stopped this agent, and no guarded tool may run until they release it.",
    "expired": "The request expired before it could be used.",
    "withdrawn": "The request was withdrawn.",
}


def message_for(answer: Answer, tool: str) -> str:
    proposal = answer.proposal
    if answer.verdict == Verdict.DENY:
        return f"{tool} was denied and has not run. {_why_denied(answer)}"
    assert proposal
    if answer.verdict == Verdict.WAIT:
        return (
            f"{tool} has not run: it is waiting for a person to review it. "
            "Do not assume a result. Ask again later with the same arguments."
        )
    if run := answer.verdict == Verdict.SPENT and proposal.run:
        return f"{tool} was already allowed once and has not run again. {_OUTCOMES[run.state]}{_correction(proposal)}"
    approved = "may run once" if answer.verdict == Verdict.ALLOW else "is approved and has not run yet"
    return f"{tool} {approved}.{_correction(proposal)}"


def _why_denied(answer: Answer) -> str:
    if answer.constraints:
        return (
            " ".join(map(_blocked, answer.constraints[:3])) + " Do not retry it or reach the same effect another way."
        )
    proposal = answer.proposal
    if answer.cause == "withdrawn" and answer.scope.case and answer.scope.case.closed_at:
        return "The case is closed."
    if answer.cause in _ENDINGS or proposal is None or proposal.ruling is None:
        return _ENDINGS[answer.cause or ""]
    advice = " To try again, change the call." if answer.cause == "needs_rework" else ""
    return _ruled(proposal.ruling) + advice


def _blocked(constraint: Constraint) -> str:
    ruled = _ruled(constraint.rejection.ruling) if constraint.rejection.ruling else ""
    if constraint.until:
        return f"{ruled} It stays blocked until a reviewer confirms this condition: {_sentence(constraint.until)}"
    return f"{ruled} It stays blocked until a reviewer lifts the block."


def _ruled(vote: Vote) -> str:
    did = {"rework": "sent it back for rework", "revoke": "revoked its approval"}.get(vote.outcome, "rejected it")
    return f"A reviewer ({vote.role}) {did}: {_sentence(vote.reason)}"


def _correction(proposal: Proposal) -> str:
    if (vote := proposal.correction) is None or vote.erased_at:
        return ""
    before, after = proposal.args, proposal.final_args
    changes = [
        f"{name} is {_brief(after[name])}" + (f" instead of {_brief(before[name])}" if name in before else "")
        for name in after
        if name not in before or jsontext.canonical(before[name]) != jsontext.canonical(after[name])
    ]
    changes += [f"{name} is left out" for name in before if name not in after]
    corrected = f" A reviewer ({vote.role}) corrected the arguments: {'; '.join(changes)}."
    return f"{corrected} Their reason: {_sentence(vote.reason)}"


def _brief(value: object) -> str:
    return Truncator(jsontext.canonical(value)[:400]).chars(300)


def _sentence(text: str) -> str:
    text = one_line(text) or "(erased)"
    return text if text[-1] in ".!?。" else f"{text}."
