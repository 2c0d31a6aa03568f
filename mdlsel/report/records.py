"""Records as strict JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any

SCHEMA = 1


def json_line(origin: Mapping[str, Any], record: Mapping[str, Any]) -> str:
    """One line of ASCII, at full precision."""
    return json.dumps(strict({"schema": SCHEMA, **origin, **record}), allow_nan=False)


def strict(value: Any) -> Any:
    """The value in JSON's own types. What is not a finite number becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [strict(each) for each in value]
    if hasattr(value, "tolist"):
        return strict(value.tolist())
    return {key: strict(each) for key, each in value.items()}
