"""A policy in the words of its pages."""

from dataclasses import dataclass

from reviews.policy.rules import Policy, Rule

_SCOPES = {"case": "Case memory", "user": "User memory", "project": "Lessons", "": "Memory"}


def subject_of(rule: Rule) -> str:
    if not rule.is_about_calls:
        return _SCOPES[rule.scope] + (f" on the topic {rule.topic}" if rule.topic else "")
    parts = [
        f"Calls of {rule.tool}" if rule.tool else "Any call",
        rule.gate and f"at the gate {rule.gate}",
        rule.condition and f"where {rule.condition}",
    ]
    return " ".join(part for part in parts if part)


def sentences(policy: Policy) -> list[str]:
    found = [f"A council has {policy.council_size} members."]
    if hours := policy.expire_after_hours:
        found.append(f"Proposals expire after {hours} h.")
    if hours := policy.escalate_after_hours:
        found.append(f"Proposals are escalated after {hours} h.")
    if days := policy.review_lessons_after_days:
        found.append(f"Lessons are due for review after {days} d.")
    for rule in policy.rules:
        demands = [rule.risk and f"{rule.risk} risk", rule.role and f"ruled by the role {rule.role}"]
        found.append(f"{subject_of(rule)}: {', '.join(filter(None, demands))}.")
    return found


@dataclass(frozen=True)
class Changes:
    added: list[str]
    removed: list[str]


def changes(before: Policy, after: Policy) -> Changes:
    old, new = sentences(before), sentences(after)
    return Changes([line for line in new if line not in old], [line for line in old if line not in new])
