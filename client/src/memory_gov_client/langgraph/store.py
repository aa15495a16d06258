"""A `BaseStore` that reads reviewed memory, and whose writes are proposals."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from langgraph.store.base import BaseStore, GetOp, Op, PutOp, Result, SearchItem, SearchOp

from .. import routes
from ..errors import APIError
from ..replies import Memory
from ..session import Session
from ..steps import Steps, arun, run

Namespace = tuple[str, ...]

_KEY_PREFIX = "key:"
_MOST_HITS = 100
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_REVIEWED_KINDS = ["fact", "preference", "lesson", "invariant"]


class GovernedStore(BaseStore):
    """Namespaces are `("project",)`, `("user", id)` or `("case", key)`, each with an optional group after it.

    `locate` turns a program's own namespaces into these. Unreviewed notes are left out, since a value cannot
    carry their label.
    """

    def __init__(self, gov: Session, *, locate: Callable[[Namespace], Namespace] = tuple) -> None:
        self._gov = gov
        self._locate = locate

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [run(self._steps(op)) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return [await arun(self._steps(op)) for op in ops]

    def _steps(self, op: Op) -> Steps[Any]:
        if isinstance(op, GetOp):
            held = yield from self._find(op.namespace, op.key)
            return self._item(op.namespace, held[0]) if held else None
        if isinstance(op, SearchOp):
            return (yield from self._search(op))
        if isinstance(op, PutOp):
            return (yield from self._propose(op))
        raise NotImplementedError("Namespaces cannot be listed: that would show one user's or case's name to another.")

    def _search(self, op: SearchOp) -> Steps[list[SearchItem]]:
        wanted = op.filter or {}
        if any(isinstance(value, dict) and any(key.startswith("$") for key in value) for value in wanted.values()):
            raise NotImplementedError("Filters compare for equality only.")
        if op.offset + op.limit > _MOST_HITS:
            raise ValueError(f"`offset` plus `limit` may be at most {_MOST_HITS}. Narrow the search with a query.")
        limit = _MOST_HITS if wanted else max(op.offset + op.limit, 1)
        hits = yield from self._hits(op.namespace_prefix, query=op.query or "", limit=limit)
        items = [self._item(op.namespace_prefix, hit) for hit in hits]
        matching = [item for item in items if all(item.value.get(name) == value for name, value in wanted.items())]
        return matching[op.offset : op.offset + op.limit]

    def _propose(self, op: PutOp) -> Steps[None]:
        held = yield from self._find(op.namespace, op.key)
        content = None if op.value is None else _text(dict(op.value))
        scope, owner, group = self._place(op.namespace)
        if content and not held:
            yield from self._send(
                owner, op="add", content=content, scope=scope, group=group, topic=_KEY_PREFIX + op.key
            )
        elif content and content != held[0].content:
            yield from self._send(owner, op="modify", content=content, **_target(held[0]))
        for memory in held[1:] if content else held:
            yield from self._send(owner, op="remove", **_target(memory))

    def _send(self, owner: dict[str, str], **change: Any) -> Steps[None]:
        body = {**owner, **change, "reason": "Written through a LangGraph store."}
        try:
            yield from self._gov._transport.request("POST", "/proposals", body, dict)
        except APIError as error:
            # A write that reviewers already rejected stays rejected; it should not stop the graph each time.
            if not (error.status == 409 and error.problem.get("ruling")):
                raise

    def _find(self, namespace: Namespace, key: str) -> Steps[list[Memory]]:
        """Newest first. A key has several if it was written twice before a ruling, and both were approved."""
        group = self._place(namespace)[2]
        hits = yield from self._hits(namespace, query="", topics=[_KEY_PREFIX + key])
        if not hits and _UUID.fullmatch(key):
            hits = yield from self._by_id(namespace, key)
        return [hit for hit in hits if (hit.group or None) == group]

    def _by_id(self, namespace: Namespace, memory_id: str) -> Steps[list[Memory]]:
        scope, owner, _ = self._place(namespace)
        try:
            memory = yield from self._gov._transport.request("GET", f"/memories/{memory_id}", owner, Memory.parse)
        except APIError as error:
            if error.status != 404:
                raise
            return []
        return [memory] if memory.scope == scope and memory.trust != "unreviewed" else []

    def _hits(self, namespace: Namespace, **fields: Any) -> Steps[list[Memory]]:
        scope, owner, group = self._place(namespace)
        body = {**owner, "scopes": [scope], "kinds": _REVIEWED_KINDS, "group": group, "limit": _MOST_HITS, **fields}
        return (yield from self._gov._transport.request("POST", "/search", body, routes.parse_hits, once=False)).items

    def _place(self, namespace: Namespace) -> tuple[str, dict[str, str], str | None]:
        match tuple(self._locate(namespace)):
            case ("project", *group) if len(group) <= 1:
                return "project", {}, next(iter(group), None)
            case ("user" | "case" as scope, name, *group) if len(group) <= 1:
                return scope, {"user_id" if scope == "user" else "case": name}, next(iter(group), None)
        raise ValueError(
            f"The namespace {namespace!r} does not say whose memory it is. Use ('project',), ('user', id) or "
            "('case', key), with an optional group after it, or give the store a `locate` function."
        )

    def _item(self, namespace: Namespace, memory: Memory) -> SearchItem:
        if self._place(namespace)[2] is None and memory.group:
            namespace = (*namespace, memory.group)
        topic = memory.topic or ""
        key = topic.removeprefix(_KEY_PREFIX) if topic.startswith(_KEY_PREFIX) else memory.id
        created, updated = (memory.raw.get(name) or memory.provenance["at"] for name in ("created_at", "updated_at"))
        return SearchItem(namespace, key, _value(memory.content), created, updated, score=memory.score)


def _target(memory: Memory) -> dict[str, Any]:
    return {"memory_id": memory.id, "base_version": memory.version}


def _text(value: dict[str, Any]) -> str:
    """Plain text where that reads back as the same value, since people review it."""
    content = value.get("content")
    if isinstance(content, str) and content and content == content.strip() and _value(content) == value:
        return content
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _value(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"content": text}
