"""The Celery app, its messages and the worker."""
