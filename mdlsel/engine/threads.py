"""One BLAS thread for the length of a call. More only spin on matrices this small, and change the last digits."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

Given = ParamSpec("Given")
Result = TypeVar("Result")


@cache
def _controller() -> Any:
    import numpy  # noqa: F401 (the controller sees only the libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def on_one_thread(function: Callable[Given, Result]) -> Callable[Given, Result]:
    @wraps(function)
    def limited(*arguments: Given.args, **keywords: Given.kwargs) -> Result:
        with _controller().limit(limits=1, user_api="blas"):
            return function(*arguments, **keywords)

    return limited
