import pytest

# So that a broken promise shows the values that broke it.
_JUDGES = ("flows", "moves", "promises", "replaying", "retrying", "simulate")
pytest.register_assert_rewrite(*(f"tests.simulation.{name}" for name in _JUDGES))
