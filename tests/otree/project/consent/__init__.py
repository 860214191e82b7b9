"""Only the first participant goes on after consent. With `page`, all are held midway."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page


class C(BaseConstants):
    NAME_IN_URL = "consent"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Consent(Page):
    pass


class Listen(Page):
    @staticmethod
    def is_displayed(player):
        return player.session.config["page"] == "Listen"


class Task(Page):
    @staticmethod
    def is_displayed(player):
        return player.id_in_group == 1


page_sequence = [Consent, Listen, Task]
