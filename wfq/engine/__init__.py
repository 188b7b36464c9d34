"""The rules, which are pure, and the coordinator service."""
