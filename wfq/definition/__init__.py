"""Read, validate and bundle definitions."""
