"""Forms made from JSON Schemas. A form only gathers a value: the real validator judges it."""
