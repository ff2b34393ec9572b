"""The processes that do the work: Celery workers, their heartbeat and their supervisor."""
