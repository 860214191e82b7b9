"""The Django project: settings, routes and the ASGI and Celery applications."""
