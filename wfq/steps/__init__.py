"""One executor per step kind. Nothing here knows Celery or Redis."""
