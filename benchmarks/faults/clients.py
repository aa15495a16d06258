"""What agents and reviewers do. Each logs what the server told it, and an agent logs every time that its tool runs."""

from itertools import count
from random import Random
from typing import Any

from benchmarks.faults.caller import Caller

OUTCOMES = {"approve": 12, "correct": 3, "reject": 3, "rework": 1}
REVOKED_SHARE = 0.15


def act(agent: Caller, pair: int, random: Random) -> None:
    """Two agents share a name and a list of calls, like two copies of one job, and so race for every approval."""
    for number in count():
        if agent.traffic.finishing.is_set():
            return
        call = _call(pair, number)
        answer = _see_through(agent, call)
        if answer and answer["cause"] == "constraint":
            _ask(agent, call | {"call_id": "again", "args": {"amount": 1}}, after_rejection=True)
        if number and random.random() < 0.3:  # A job that is restored from an old checkpoint.
            _ask(agent, _call(pair, random.randrange(number)))
        if random.random() < 0.4:
            _remember(agent, f"{agent.name}-memory-{number}", as_note=random.random() < 0.6)


def review(reviewer: Caller, random: Random) -> None:
    """Reviewers pick from the same few oldest proposals, so their votes collide."""
    while not reviewer.traffic.finishing.is_set():
        page = reviewer.get("/proposals", status="pending", limit=12)
        if not (page and page["items"]):
            reviewer.traffic.finishing.wait(0.2)
            continue
        for proposal in random.sample(page["items"], min(3, len(page["items"]))):
            _rule(reviewer, proposal, random)


def _call(pair: int, number: int) -> dict[str, Any]:
    return {"case": f"order-{pair}-{number}", "tool": "refund", "args": {"amount": 100 + number}, "call_id": "first"}


def _see_through(agent: Caller, call: dict[str, Any]) -> Any:
    answer = _ask(agent, call)
    while answer and answer["verdict"] == "wait" and not agent.traffic.finishing.is_set():
        answer = _ask(agent, call | {"wait": 5})
    return answer


def _ask(agent: Caller, call: dict[str, Any], *, after_rejection: bool = False) -> Any:
    if (answer := agent.post("/gate", **call)) is None:
        return None
    proposal, verdict = answer["proposal_id"], answer["verdict"]
    agent.log(
        "asked",
        case=call["case"],
        args=call["args"],
        proposal=proposal,
        verdict=verdict,
        after_rejection=after_rejection,
    )
    if verdict == "allow":
        agent.log("ran", case=call["case"], proposal=proposal, args=answer["args"])
        result = f"Paid by {agent.name}."
        if agent.post(f"/proposals/{proposal}/result", ok=True, result=result):
            agent.log("reported", proposal=proposal, result=result)
    return answer


def _remember(agent: Caller, case: str, *, as_note: bool) -> None:
    content = f"The parcel in {case} was late."
    if as_note:
        if note := agent.post("/notes", case=case, content=content):
            agent.log("noted", case=case, memory=note["id"], content=content)
    elif proposal := agent.post("/proposals", op="add", scope="case", case=case, content=content, reason="Seen."):
        agent.log("proposed", case=case, proposal=proposal["id"], content=content)


def _rule(reviewer: Caller, proposal: dict[str, Any], random: Random) -> None:
    [outcome] = random.choices(list(OUTCOMES), list(OUTCOMES.values()))
    path, is_action = f"/proposals/{proposal['id']}", proposal["op"] == "action"
    vote = {"outcome": outcome, "reason": f"{reviewer.name} says {outcome}."}
    if outcome == "correct" and is_action:
        vote["args"] = {"amount": random.randrange(2, 100)}
    elif outcome == "correct":
        vote["content"] = f"{proposal['content']} It has come since."
    if reviewer.post(f"{path}/votes", may_conflict=True, **vote) is None:
        return
    reviewer.log("voted", proposal=proposal["id"], **{"args": proposal["args"], "content": proposal["content"]} | vote)
    if is_action and outcome in ("approve", "correct") and random.random() < REVOKED_SHARE:
        reason = f"{reviewer.name} thought again."
        if reviewer.post(f"{path}/revoke", may_conflict=True, reason=reason):
            reviewer.log("revoked", proposal=proposal["id"], reason=reason)
