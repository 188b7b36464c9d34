"""Format v2: the fields that a definition may have, and what each may hold."""
