"""The task queue, and the language model that drafts lessons."""

Q_CLUSTER = {"orm": "default", "timeout": 120, "retry": 180}
