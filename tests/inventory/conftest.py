from tests.inventory.desk import alone, desk  # noqa: F401
