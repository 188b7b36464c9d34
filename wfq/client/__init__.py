"""Enqueue, wait and query: what the command line and other services call."""
