from tests.commands import wfq  # noqa: F401
