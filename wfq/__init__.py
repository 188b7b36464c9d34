"""Typed YAML workflows, run on a fleet of Celery workers over Redis."""
