"""Chat records: a list of messages in a cell, one of which is the text."""

import json
import re
from dataclasses import replace
from itertools import groupby, islice, pairwise
from typing import Any

from cohpipe.corpora.notices import counted, listed, log, quoted
from cohpipe.corpora.raw import RawRow, RawTable
from cohpipe.errors import CohpipeError

_CHOICE = re.compile(r"(?P<role>[^\W\d]\w*)?:?(?P<number>-?[1-9][0-9]{0,8})?")
_SAME_ROLE = {
    **dict.fromkeys(("gpt", "chatgpt", "model", "ai", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("human", "prompter"), "user"),
}
_CONTENT = ("content", "value", "parts", "text")  # OpenAI and Anthropic, ShareGPT, Gemini, others
_PARTS = ("text", "output_text", "thinking", "redacted_thinking", "tool_use", "server_tool_use")
_BEGINNING = re.compile(r"[A-Z#]|[-*] |\d+\. ")
_SAMPLE_ROWS = 20


def is_chat(value: object) -> bool:
    """A list of records with ids or scores beside a role is a table, not one chat."""
    if not isinstance(value, list) or not value:
        return False
    roles = {_role(message) for message in value}
    flat = any(
        isinstance(each, dict) and each.keys() & {"text", "label", "score"} for each in value
    )
    return bool(roles & {"assistant", "user", "system"}) and not flat


def holds_chats(table: RawTable, column: str, role: str | None = None) -> bool:
    """With a role, whether they have messages of that role."""
    cells = islice(filter(None, (row.cells.get(column) for row in table.rows)), _SAMPLE_ROWS)
    return any(role in (None, _role(message)) for cell in cells for message in _messages(cell))


def is_answer(value: object) -> bool:
    """Whether it is one message of a model, with its text in parts."""
    return (
        isinstance(value, dict) and _role(value) == "assistant" and _are_parts(value.get("content"))
    )


def _are_parts(value: object) -> bool:
    """The content of one message, as Anthropic gives it."""
    if not isinstance(value, list) or not all(isinstance(x, dict) and "type" in x for x in value):
        return False
    return not any(map(_role, value)) and any(part["type"] in _PARTS for part in value)


def with_message(table: RawTable, column: str, choice: str | None) -> RawTable:
    """The table with one message in place of each chat. `choice` is the value of --message."""
    match = _CHOICE.fullmatch((choice or "assistant").strip().lower())
    if not match or not any(match.groups()):
        raise CohpipeError(
            f"--message cannot be {quoted(choice or '')}. Give a role for its last message "
            "(user), a position (2, or -1 for the last), or both (assistant:1)."
        )
    if not holds_chats(table, column):
        raise CohpipeError(
            f"{table.name}: column {quoted(column)} holds no chats. Drop --message, or choose the "
            "column of messages with --text-column."
        )
    role, number = _SAME_ROLE.get(match["role"], match["role"]), int(match["number"] or -1)
    kind = f"{role} message" if role else "message"
    wanted = f"last {kind}" if number == -1 else f"{kind} {number}"

    def chosen(row: RawRow) -> RawRow:
        messages = _messages(row.cells.get(column, ""))
        if not messages and column not in row.faults:  # a plain text among the chats
            return row
        texts = [t for each in messages if role in (None, _role(each)) and (t := _text(each))]
        found = texts[number - (number > 0)] if abs(number) <= len(texts) else ""
        faults = {name: fault for name, fault in row.faults.items() if name != column}
        unread = "" if found else f"the chat has no {wanted.removeprefix('last ')}"
        return RawRow(row.where, {**row.cells, column: found}, faults, unread)

    rows = tuple(map(chosen, table.rows))
    log.info("%s holds chats. Reading the %s of each; --message takes another.", table.name, wanted)
    if lacking := [row.where for row in rows if row.unread]:
        count = counted(len(lacking), "chat")
        roles = {_role(x) for row in table.rows for x in _messages(row.cells.get(column, ""))}
        log.warning(
            "%s has %s without it (the first: %s). The roles that --message can take: %s.",
            table.name,
            count,
            listed(lacking[:1]),
            listed(sorted(roles)),
        )
    return replace(table, rows=rows)


def _messages(cell: str) -> list[dict[str, Any]]:
    """Lists reach a cell as JSON, from every format."""
    if not cell.startswith("[{"):
        return []
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        return []
    if _are_parts(value):
        return [{"role": "assistant", "content": value}]
    return [message for message in value if _role(message)]


def _unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    """An API's answer has its message inside each of its `choices` or `candidates`."""
    if isinstance(inner := message.get("content"), dict) and "parts" in inner:
        return {"role": message.get("role", "model"), **inner}
    return inner if isinstance(inner := message.get("message"), dict) else message


def _role(message: object) -> str:
    fields = _unwrapped(message) if isinstance(message, dict) else {}
    role = fields.get("role") or fields.get("from")
    if not isinstance(role, str) or not fields.keys() & {*_CONTENT, "tool_calls"}:
        return ""
    return _SAME_ROLE.get(role.lower(), role.lower())


def _text(message: dict[str, Any]) -> str:
    """Pictures, tool calls and a model's reasoning are parts without a text to score."""
    content = next(filter(None, map(_unwrapped(message).get, _CONTENT)), "")
    parts = content if isinstance(content, list) else [content]
    records: list[Any] = [{"text": part} if isinstance(part, str) else part for part in parts]
    texts = (_joined(list(run)) for is_text, run in groupby(records, _is_text) if is_text)
    return "\n\n".join(text for text in texts if text.strip())


def _is_text(part: object) -> bool:
    if not isinstance(part, dict) or not isinstance(part.get("text"), str):
        return False
    return not (part.get("thought") or part.get("type") == "reasoning")


def _joined(parts: list[dict[str, Any]]) -> str:
    """An answer is cut into parts wherever a citation or a chunk of a stream begins. Only parts
    that are whole by themselves are paragraphs."""
    texts = [part["text"] for part in parts if part["text"]]
    cited = any(part.get("citations") for part in parts)
    gaps = (
        "\n\n" * (not cited and not before[-1].isspace() and _BEGINNING.match(text) is not None)
        for before, text in pairwise(texts)
    )
    return "".join([*texts[:1], *map(str.__add__, gaps, texts[1:])])
