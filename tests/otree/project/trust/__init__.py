"""Trust, in pairs formed by arrival time. The reply is made with named buttons."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "trust"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    sent = models.IntegerField(label="How much do you send?", min=0, max=10)
    reply = models.StringField(choices=["share", "keep"])


class Player(BasePlayer):
    pass


class Pair(WaitPage):
    group_by_arrival_time = True


class Send(Page):
    form_model = "group"
    form_fields = ["sent"]

    @staticmethod
    def is_displayed(player):
        return player.id_in_group == 1


class Sent(WaitPage):
    pass


class Reply(Page):
    form_model = "group"
    form_fields = ["reply"]

    @staticmethod
    def is_displayed(player):
        return player.id_in_group == 2


class Replied(WaitPage):
    pass


page_sequence = [Pair, Send, Sent, Reply, Replied]
