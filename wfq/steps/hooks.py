"""Hooks around action steps, registered by a module that `--import` names."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TypeVar

from wfq.steps.context import Context

Hook = TypeVar("Hook", bound=Callable[[Context], Iterator[None]])

_hooks: list[Callable[[Context], AbstractContextManager[None]]] = []
_NO_HOOKS = nullcontext()


def around_step(hook: Hook) -> Hook:
    """Run a generator function around every action step in this process.

    It takes `ctx` and yields once. The action runs at the `yield`, where its exception is raised.
    """
    import inspect  # An action's process imports this module, and should start fast.

    yields = bool(inspect.isgeneratorfunction(hook))
    if not yields:
        raise TypeError("around_step takes a plain `def hook(ctx)` that has one `yield`")
    _hooks.append(contextmanager(hook))
    return hook


def hooks_around(ctx: Context) -> AbstractContextManager[None]:
    """Enter every hook, the first registered outermost."""
    return _within_hooks(ctx) if _hooks else _NO_HOOKS


@contextmanager
def _within_hooks(ctx: Context) -> Iterator[None]:
    failure: BaseException | None = None
    with ExitStack() as stack:
        for hook in _hooks:
            stack.enter_context(hook(ctx))
        try:
            yield
        except BaseException as error:
            failure = error
            raise
    if failure is not None:  # A hook swallowed it, but the step still has no output.
        raise failure
