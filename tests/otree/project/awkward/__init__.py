"""Shows the one page that the config names, and then waits for everyone."""

from otree.api import (
    BaseConstants,
    BaseGroup,
    BasePlayer,
    BaseSubsession,
    Page,
    WaitPage,
    models,
    widgets,
)


class C(BaseConstants):
    NAME_IN_URL = "awkward"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    number = models.IntegerField(label="Two and two?", min=0, max=9)
    token = models.StringField()
    timed_out = models.BooleanField()
    move = models.StringField(
        label="Pick one.",
        choices=[["cooperate", "Circle"], ["defect", "Square"]],
        widget=widgets.RadioSelect,
    )
    trap = models.StringField(label="Only a program sees this.", blank=True)


def is_chosen(name):
    return staticmethod(lambda player: player.session.config["page"] == name)


class Quiz(Page):
    form_model = "player"
    form_fields = ["number"]
    is_displayed = is_chosen("Quiz")

    @staticmethod
    def error_message(player, values):
        return None if values["number"] == 4 else "Count on your fingers."


class Timed(Page):
    form_model = "player"
    form_fields = ["number"]
    is_displayed = is_chosen("Timed")
    timeout_seconds = 2

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.timed_out = timeout_happened


class Crash(Page):
    is_displayed = is_chosen("Crash")

    @staticmethod
    def before_next_page(player, timeout_happened):
        if player.id_in_group == 2:
            raise RuntimeError("A planned crash.")


class Scripted(Page):
    form_model = "player"
    form_fields = ["token"]
    is_displayed = is_chosen("Scripted")


class Listen(Page):
    is_displayed = is_chosen("Listen")


class Shapes(Page):
    form_model = "player"
    form_fields = ["move", "trap"]
    is_displayed = is_chosen("Shapes")


class Boxes(Page):
    form_model = "player"
    form_fields = ["number"]
    is_displayed = is_chosen("Boxes")


class Everyone(WaitPage):
    pass


page_sequence = [Quiz, Timed, Crash, Scripted, Listen, Shapes, Boxes, Everyone]
