"""Noun phrases, proper names and grammatical roles from a Penn Treebank tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from cohpipe.text.annotations import OBJECT, OTHER, SUBJECT
from cohpipe.text.phrases import Phrase, entity_name
from cohpipe.text.words import Span

_CLAUSES = frozenset({"S", "SINV", "SQ"})
_NAMES = frozenset({"NNP", "NNPS"})


@dataclass(frozen=True)
class Node:
    """A constituent over words start to end, or a word's tag if it has no children."""

    label: str
    start: int
    end: int
    children: tuple["Node", ...]


def read_tree(tree: Any, start: int = 0) -> Node:
    """Number an NLTK tree's leaves. They match the words one to one, but are spelled otherwise."""
    if isinstance(tree[0], str):
        return Node(tree.label(), start, start + 1, ())
    children, end = [], start
    for child in tree:
        children.append(read_tree(child, end))
        end = children[-1].end
    return Node(tree.label(), start, end, tuple(children))


def _own_noun(phrase: Node) -> int | None:
    nouns = [child.start for child in phrase.children if child.label.startswith("NN")]
    return nouns[-1] if nouns else None


def _head(phrase: Node) -> int | None:
    """The last noun directly under the phrase, else the head of its first inner noun phrase."""
    inner = next((child for child in phrase.children if child.label in ("NP", "NX")), None)
    noun = _own_noun(phrase)
    return _head(inner) if noun is None and inner else noun


def _role(parent: Node, at: int, parent_role: int) -> int:
    """Subject under a clause, if it is the last noun phrase before the verb phrase; object under a
    verb phrase. The head or a conjunct of a larger noun phrase has that phrase's role."""
    labels = [child.label for child in parent.children]
    if parent.label in _CLAUSES:
        following = next((label for label in labels[at + 1 :] if label in ("NP", "VP")), "")
        inverted = parent.label != "S" and "NP" not in labels[:at]
        return SUBJECT if following == "VP" or inverted else OTHER
    if parent.label == "VP":
        return OBJECT
    if parent.label == "NP" and _own_noun(parent) is None:
        return parent_role if "CC" in labels or "NP" not in labels[:at] else OTHER
    return OTHER


def _walk(root: Node) -> Iterator[tuple[Node, int]]:
    """Every node with its role, parents first and from left to right."""
    stack = [(root, OTHER)]
    while stack:
        node, role = stack.pop()
        yield node, role
        for at, child in reversed(list(enumerate(node.children))):
            stack.append((child, _role(node, at, role) if child.label == "NP" else OTHER))


def tree_phrases(root: Node, words: Sequence[str], spans: Sequence[Span]) -> list[Phrase]:
    """NP constituents, outer ones first, then runs of proper nouns. A name has the role of the
    phrase that it heads."""
    nodes = list(_walk(root))
    found = [(n.start, n.end, _head(n), role) for n, role in nodes if n.label == "NP"]
    roles = {head: role for _, _, head, role in reversed(found)}
    tags = [node for node, _ in nodes if not node.children]
    for is_name, group in groupby(tags, lambda tag: tag.label in _NAMES):
        if is_name:
            run = [tag.start for tag in group]
            found.append((run[0], run[-1] + 1, run[-1], roles.get(run[-1], OTHER)))
    return [
        Phrase(
            span=(spans[start][0], spans[end - 1][1]),
            length=end - start,
            entity="" if head is None else entity_name(words[head]),
            role=role,
        )
        for start, end, head, role in found
    ]
