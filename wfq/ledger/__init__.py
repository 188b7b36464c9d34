"""Everything stored: Redis keys, Lua transitions and runs.jsonl."""
