from torbel.engine import Integer
from torbel.engine.events import Asked, Place
from torbel.engine.fields import Hold
from torbel.engine.state import Ask
from torbel.play.pace import Pace


def hold_of_an_agent(field, aside):
    """After one person took two seconds, where the typical time is a minute."""
    pace = Pace(typical=60)
    pace.observe("step", 2)
    asked = Asked("1", 1, "step", field, Place(), seconds=600, aside=aside)
    return pace.hold(Ask(asked, None, None, 0, 600), by_person=False, seed="1")


def test_an_agent_idles_over_an_aside_only_as_long_as_people_do():
    assert hold_of_an_agent(Hold(""), aside=True) == 2


def test_an_agents_decision_is_held_as_a_persons_is():
    assert hold_of_an_agent(Integer("?", 0, 1, default=0), aside=False) > 20
