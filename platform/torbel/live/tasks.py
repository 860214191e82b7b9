from torbel.live.caller import caller
from torbel.site.celery import app, start_embedded_worker


@app.task(name="torbel.call_models")
def call_models(session: str) -> None:
    """Returns at once: the calls run side by side on the worker's own event loop."""
    caller().wake(session)


def wake_workers(session: str) -> None:
    """The embedded worker polls its queue, so it is started only once there is work for it."""
    start_embedded_worker()
    call_models.delay(session)
