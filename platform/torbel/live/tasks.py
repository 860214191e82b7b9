from torbel.live.caller import caller
from torbel.site.celery import app, wake


@app.task(name="torbel.call_models")
def call_models(session: str) -> None:
    """Returns at once: the calls run side by side on the worker's own event loop."""
    caller().wake(session)


@app.task(name="torbel.play_share")
def play_share(session: str) -> None:
    """Returns at once: the societies play side by side on a thread of their own."""
    from torbel.live.sharing import look_for_share  # It needs the logs, which need this module.

    look_for_share()


def wake_workers(session: str, batch: bool) -> None:
    """A batch session's calls belong to whoever plays its societies."""
    if batch:
        caller().wake(session)
    else:
        wake(call_models.name, session)
