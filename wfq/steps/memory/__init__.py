"""The `store` and `sync` actions, which the worker serves itself, with no process."""
