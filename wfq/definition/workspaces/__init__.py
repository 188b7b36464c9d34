"""Moving workflows, with all that they need, between a home and a folder."""
