"""Graphs as SVG. `charts` says what is in one, `layout` where, and `graph.html` draws a picture."""
