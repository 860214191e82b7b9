from torbel.live.caller import caller
from torbel.site.celery import app


@app.task(name="torbel.call_models")
def call_models(session: str) -> None:
    """Returns at once: the calls run side by side on the worker's own event loop."""
    caller().wake(session)
