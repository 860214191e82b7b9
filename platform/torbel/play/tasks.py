from torbel.infra.celery import app, wake
from torbel.play.model_worker import caller


@app.task(name="torbel.call_models")
def call_models(session: str) -> None:
    """Returns at once: the calls run side by side on the worker's own event loop."""
    caller().wake(session)


def wake_workers(session: str, batch: bool) -> None:
    """A batch session's calls belong to whoever plays its societies."""
    if batch:
        caller().wake(session)
    else:
        wake(call_models.name, session)
