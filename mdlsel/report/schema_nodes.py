"""Short ways to write the nodes of a JSON Schema."""

from typing import Any

Node = dict[str, Any]


def _typed(*types: str) -> Any:
    def node(description: str = "") -> Node:
        return {"type": list(types) if len(types) > 1 else types[0]} | _said(description)

    return node


def _said(description: str) -> Node:
    return {"description": description} if description else {}


number, whole, text, flag = _typed("number"), _typed("integer"), _typed("string"), _typed("boolean")
#: A number that may be infinite, undefined or unknown.
value, optional_text = _typed("number", "null"), _typed("string", "null")
numbers, free = _typed("number", "array"), _typed("array", "object")


def choice(description: str, *names: str) -> Node:
    return {"enum": list(names)} | _said(description)


def record(description: str = "", /, **keys: Node) -> Node:
    """An object. It always has the keys that are not `sometimes` there."""
    required = [name for name, node in keys.items() if "$comment" not in node]
    return {"type": "object", "properties": keys, "required": required} | _said(description)


def sometimes(when: str, **keys: Node) -> dict[str, Node]:
    return {name: node | {"$comment": when} for name, node in keys.items()}


def listed(description: str, item: Node) -> Node:
    return {"type": "array", "items": item} | _said(description)


def rows(description: str = "", /, **keys: Node) -> Node:
    return listed(description, record(**keys))


def named(description: str, item: Node) -> Node:
    return {"type": "object", "additionalProperties": item} | _said(description)


def or_null(node: Node) -> Node:
    return node | {"type": [node["type"], "null"]}
