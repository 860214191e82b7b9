"""Which societies may be published."""

from collections import Counter
from collections.abc import Sequence

from torbel.sessions.models import Participant
from torbel.storage.models import Intervention, Session, Society


def publishable(sessions: Sequence[Session]) -> tuple[list[Society], Counter[str]]:
    """With how many others are `unfinished` or `withdrawn`.

    One person's play runs through all that the others were told, so their whole society goes.
    """
    erasures = Intervention.objects.filter(action=Intervention.Action.ERASE)
    # Of every session, since a fork holds the people of its parent.
    gone = {
        *Participant.objects.filter(outcome="withdrew").values_list("pk", flat=True),
        *erasures.values_list("participant", flat=True),
    }
    kept: list[Society] = []
    left_out = Counter(unfinished=0, withdrawn=0)
    for session in sessions:
        for society in session.societies.filter(log__length__gt=0).select_related("log"):
            if gone.intersection(society.seated or ()):
                left_out["withdrawn"] += 1
            elif not society.log.outcome:
                left_out["unfinished"] += 1
            else:
                kept.append(society)
    return kept, left_out
