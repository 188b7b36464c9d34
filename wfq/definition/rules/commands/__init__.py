"""Recognising a send, a deploy or a payment in an argv. It is a lint, and no sandbox."""
