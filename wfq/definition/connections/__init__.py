"""The type checker: each place where a value moves, classed as checked, runtime or mismatch."""
