"""Occurrence arithmetic, which is pure, and the clock service."""
