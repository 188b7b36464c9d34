"""Editing workflows from the pages: the forms, and what the canvas shows of them."""
