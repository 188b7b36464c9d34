import pytest

# So that a broken promise shows the values that broke it.
pytest.register_assert_rewrite(
    *(
        f"tests.simulation.{name}"
        for name in ("moves", "promises", "replaying", "retrying", "simulate")
    )
)
