"""The one writer of definitions.

An operation reads the home and returns a validated `Edit`, touching nothing. `commit` writes it.
"""
