"""What recruiters have to say to participants, on the way in and on the last page."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Submit:
    """A form for the participant's own browser to post."""

    action: str
    fields: dict[str, str]
    label: str = "Submit the HIT"


@dataclass(frozen=True)
class SendOff:
    code: str = ""
    return_url: str = ""
    submit: Submit | None = None
    note: str = ""

    ASK_TO_RETURN = (
        "Please return your submission on Prolific, which does not count against you. Anything "
        "that you have earned is paid as a bonus."
    )
    GO_BACK = "To be paid, finish with the button below."
    RETURN_THE_HIT = "Please return this HIT."


@dataclass
class TurnedAway(Exception):
    """A page in place of a seat."""

    heading: str
    text: str
    status: int
    submit: Submit | None = None
    # Follows the text as it is, in any language.
    detail: str = ""

    DESCRIPTION = (
        "You make decisions in a live game with other players, and can earn a bonus. Please start "
        "at once and stay to the end, since others wait for you. You may wait for them too."
    )
    DESCRIPTION_ALONE = (
        "You make decisions on your own, and are matched with other participants afterwards. You "
        "can earn a bonus, which is paid later."
    )

    @classmethod
    def too_early(cls, opens: str) -> Self:
        text = "Please keep this link, and open it again from this time:"
        return cls("This study has not opened yet", text, 403, detail=opens)

    @classmethod
    def too_late(cls) -> Self:
        return cls("This study has closed", "Thank you for your interest.", 410)

    @classmethod
    def incomplete(cls) -> Self:
        text = "The id in this link is missing or damaged. Open the link from your invitation."
        return cls("This link is incomplete", text, 400)

    @classmethod
    def unknown(cls) -> Self:
        text = "It may be out of date, or for another study. Open the study again from its listing."
        return cls("This link does not admit you", text, 403)

    @classmethod
    def unlisted(cls) -> Self:
        text = "This study is only for invited people, and the id in your link is not among them."
        return cls("This link does not admit you", text, 403)

    @classmethod
    def not_personal(cls) -> Self:
        text = "Open the whole link from your invitation. This one may have been cut off."
        return cls("This link does not admit you", text, 403)

    @classmethod
    def erased(cls) -> Self:
        text = "This link no longer opens the study. If you have questions, ask the researcher."
        return cls("Your details have been erased", text, 410)

    @classmethod
    def took_part(cls) -> Self:
        text = "Each person can play only once. If you accepted this as a task, please return it."
        return cls("You have taken part in this study before", text, 403)

    @classmethod
    def started_before(cls, submit: Submit) -> Self:
        text = "You cannot play again. Submit this HIT to be paid what you earned the first time."
        return cls("You have taken part in this study before", text, 200, submit)
