"""Each kind of intervention: whom it is for, what it takes, and how it is offered.

The checks, the console's pages, the API and the servers all read this table.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from torbel.storage.models import Intervention

Action = Intervention.Action


@dataclass(frozen=True)
class Quantity:
    label: str
    usual: Decimal
    low: int
    high: int
    unit: str
    # How the list of interventions shows it.
    shown: str
    whole: bool = False


@dataclass(frozen=True)
class Confirmation:
    """Its page in the console. `{}` stands for whoever it is aimed at."""

    title: str
    effect: str
    button: str
    final: bool = False


@dataclass(frozen=True)
class Kind:
    aimed_at: Literal["session", "participant", "any"] = "any"
    quantity: Quantity | None = None
    has_text: bool = False
    # The logs that a server appends it to.
    for_societies: bool = False
    for_visits: bool = False
    confirmation: Confirmation | None = None


# The other actions are done by their own modules, and only put on record.
KINDS: dict[str, Kind] = {
    Action.START: Kind("session"),
    Action.PAUSE: Kind("session"),
    Action.RESUME: Kind("session"),
    Action.EXTEND: Kind(
        quantity=Quantity("Seconds to add", Decimal(60), 1, 24 * 3600, "seconds", "by {} s"),
        for_societies=True,
        for_visits=True,
        confirmation=Confirmation(
            "Extend the deadlines of {}",
            "Asks that are open now, and waits in the lobby, last longer. Later asks do not.",
            "Extend",
        ),
    ),
    Action.ADVANCE: Kind(
        for_societies=True,
        confirmation=Confirmation(
            "Advance {}?",
            "Time runs out now for every open ask. Each gets the game’s default, and counts as "
            "missed.",
            "Advance",
            final=True,
        ),
    ),
    Action.EXTRA_TIME: Kind(
        "participant",
        Quantity(
            "Multiply their time limits by",
            Decimal("1.5"),
            low=1,
            high=10,
            unit="as the factor for their time limits",
            shown="× {}",
        ),
        for_societies=True,
        confirmation=Confirmation(
            "Give extra time to {}",
            "It holds for every ask in their society from now on. A factor of 1 takes it back.",
            "Give extra time",
        ),
    ),
    Action.REMOVE: Kind(
        "participant",
        for_visits=True,
        confirmation=Confirmation(
            "Remove {}?",
            "They leave as a dropout. Once in the lobby or seated, they are owed their base pay "
            "and the bonus for their points so far. Their seat follows the study’s dropout policy.",
            "Remove",
            final=True,
        ),
    ),
    Action.MESSAGE: Kind(
        has_text=True,
        for_visits=True,
        confirmation=Confirmation(
            "Send a message to {}",
            "It appears at once on their page. Agents do not see it, nor anyone who arrives later.",
            "Send",
        ),
    ),
    Action.END: Kind(
        for_societies=True,
        confirmation=Confirmation(
            "End {}?",
            "Play stops where it is. People in play are told that the game ended early, and are "
            "owed their base pay, their bonus so far, and a share for what they could not play. "
            "All data is kept.",
            "End {}",
            final=True,
        ),
    ),
    Action.ADD_PLACES: Kind(
        "session",
        Quantity("Places to add", Decimal(10), 1, 5000, "places", "({})", whole=True),
        confirmation=Confirmation(
            "Add places to {}",
            "Every treatment gets the same number of new societies, so the places are rounded up. "
            "If the study is published on a recruiter, they are offered there too, and cost money.",
            "Add places",
        ),
    ),
    Action.ADD_SOCIETIES: Kind(
        "session",
        Quantity("Societies for each treatment", Decimal(1), 1, 1000, "societies", "({})", True),
        confirmation=Confirmation(
            "Add societies to {}",
            "Every treatment gets this many more. Those with no people start at once. If the "
            "study is published on a recruiter, the places are offered there too, and cost money.",
            "Add societies",
        ),
    ),
    Action.SETTLE: Kind(
        "session",
        confirmation=Confirmation(
            "Settle {}?",
            "Nobody new is seated. Those who are deciding now can finish. Empty seats in a group "
            "get another participant’s choices, and every bonus is booked. Then the session ends.",
            "Settle",
            final=True,
        ),
    ),
    Action.MOVE: Kind("participant", for_visits=True),
}
