"""Commands. They parse, call and print."""
