"""From Engram's inputs and labels to texts and scopes. Nothing is extracted: the words are kept as given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memory_gov.core.errors import Invalid
from memory_gov.engram.schemas import InputIn, MessageIn

# Engram's name for the group or topic that memory-gov leaves blank.
DEFAULT = "default"
CASE = "case_id"
DECISION = "decision"
GATE = "gate"


@dataclass(frozen=True)
class Item:
    content: str
    topic: str = ""


def label(name: str) -> str:
    return "" if name.strip() == DEFAULT else name.strip()


def split_case(properties: Mapping[str, str]) -> tuple[str | None, dict[str, str]]:
    """The case, and the other properties. A reserved name keeps its meaning however it is capitalised."""
    rest: dict[str, str] = {}
    for name, value in properties.items():
        folded = name.strip().casefold()
        name = folded if folded in (CASE, DECISION, GATE) else name
        if name in rest:
            raise Invalid(f"names {name} twice.", field="properties")
        rest[name] = value
    return rest.pop(CASE, None), rest


def items_of(given: InputIn, *, as_transcript: bool) -> list[Item]:
    """One item for each text or message, or with `as_transcript`, one for all the messages."""
    if given.string:
        return [Item(text) for text in given.string.content]
    if given.pre_extracted:
        return [Item(item.content, label(item.topic)) for item in given.pre_extracted.items]
    assert given.conversation
    spoken = [(message, _text(message)) for message in given.conversation.messages]
    # The package sends any plain list as a conversation, a list of topics and contents included.
    items = [Item(text, label(message.topic)) for message, text in spoken if message.topic]
    turns = [f"{message.role}: {text}" for message, text in spoken if not message.topic and text.strip()]
    items += [Item(text) for text in (["\n".join(turns)] if as_transcript and turns else turns)]
    if not items:
        raise Invalid("holds no text.", field="input.conversation.messages")
    return items


def _text(message: MessageIn) -> str:
    content = message.content or ""
    parts = [content] if isinstance(content, str) else [part.get("text") for part in content]
    parts += [_call(call) for call in message.tool_calls or ()]
    return "\n".join(part for part in parts if part and isinstance(part, str))


def _call(call: dict[str, Any]) -> str:
    tool = call.get("function") or call.get("custom")
    return f"{tool.get('name')}({tool.get('arguments', tool.get('input', ''))})" if isinstance(tool, dict) else ""
