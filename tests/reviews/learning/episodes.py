"""One episode, and short ways to send it."""

from tests.support.world import ok

PARTS = {
    "task_goal": "Review a vendor services agreement for risk",
    "actions_taken": "Flagged the indemnification clause",
    "feedback": "It missed that there was no limitation of liability",
}
COMPOSED = (
    "When working on a task like “Review a vendor services agreement for risk”, "
    "check whether there is any limitation of liability."
)


def send(key, part, **fields):
    return key.post("/experience", {"episode": "review-1", "part": part, "content": PARTS[part]} | fields)


def complete(key, **fields):
    return [ok(send(key, part, **fields)) for part in PARTS][-1]
