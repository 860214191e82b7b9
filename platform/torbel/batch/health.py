"""A run that is unfinished, or in which a model mostly failed, must not look healthy."""

from torbel.batch.runs import Standing
from torbel.infra.process import say
from torbel.sessions.model_alarms import failing_agents, other_models
from torbel.storage.models import Session


def sound_alarms(session: Session) -> None:
    for other in other_models(session):
        say(f"ALARM: {other}")


def problem(session: Session, standing: Standing, again: str, raising_cap: str) -> str:
    """Empty if there is none. `again` says how to go on, and `raising_cap` what to add to that."""
    if standing.troubles:
        trouble = "\n".join(standing.troubles)
        session.refresh_from_db(fields=["alarm"])
        more = raising_cap if session.is_capped else ""
        return f"The run is unfinished.\n{trouble}\nOnce that is put right: {again}{more}"
    # A fork that changed nothing is as short as its parent.
    if cut := 0 if session.parent_id else session.logs.filter(outcome="ended").count():
        return f"The run was ended early, which cut short {cut:,} of its societies."
    return model_problem(session)


def model_problem(session: Session) -> str:
    if failing := failing_agents(session):
        return (
            f"Most asks to {', '.join(failing)} failed, and got the game's default. "
            "model_calls.jsonl says why."
        )
    if not all(other.own_server for other in other_models(session)):
        return "Another model replied. decisions.csv says where, under served_by."
    return ""


def database_problem(error: Exception, again: str) -> str:
    return (
        f"The database stores nothing: {error}. Is the disk full, or the database down? "
        f"Once that is put right: {again}"
    )
