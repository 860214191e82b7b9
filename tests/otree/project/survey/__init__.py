"""Every standard field and widget, and a last page with no button."""

from otree.api import (
    BaseConstants,
    BaseGroup,
    BasePlayer,
    BaseSubsession,
    DecimalUnit,
    Page,
    models,
    widgets,
)


class C(BaseConstants):
    NAME_IN_URL = "survey"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1
    DRAWN = (
        *("age", "siblings", "pets", "height", "weight", "wage", "name", "story"),
        *("student", "news", "agrees", "colour", "mood", "risk", "tip"),
    )


class Kilos(DecimalUnit):
    storage_places = input_places = output_min_places = output_max_places = 2


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    age = models.IntegerField(label="Your age", min=18, max=99)
    siblings = models.IntegerField(label="Siblings")
    pets = models.IntegerField(label="Pets", max=3, blank=True)
    height = models.FloatField(label="Height in metres", min=0.5, max=2.5)
    weight = models.DecimalField(unit=Kilos, label="Weight", min=30, max=200)
    wage = models.CurrencyField(label="A fair wage", min=-5, max=50)
    name = models.StringField(label="A nickname")
    story = models.LongStringField(label="Your day", blank=True)
    student = models.BooleanField(label="Do you study?")
    news = models.BooleanField(label="Send me news", widget=widgets.CheckboxInput, blank=True)
    agrees = models.BooleanField(label="I agree", widget=widgets.CheckboxInput)
    colour = models.StringField(label="Colour", choices=["red", "grün"])
    mood = models.IntegerField(
        label="Mood", choices=[[-1, "Low"], [1, "High"]], widget=widgets.RadioSelect
    )
    risk = models.IntegerField(
        label="Risk", choices=[1, 2, 3], widget=widgets.RadioSelectHorizontal
    )
    tip = models.CurrencyField(label="Tip", choices=[1, 2], blank=True)
    slider = models.IntegerField()
    version = models.StringField()


class Questions(Page):
    form_model = "player"

    @staticmethod
    def get_form_fields(player):
        return (
            ["age", "colour"] if player.session.config["brief"] else [*C.DRAWN, "slider", "version"]
        )


class Thanks(Page):
    pass


page_sequence = [Questions, Thanks]
