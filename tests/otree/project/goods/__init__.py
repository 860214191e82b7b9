"""Public goods, with a wait for the group and a wait for everyone."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "goods"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pot = models.CurrencyField()


class Player(BasePlayer):
    contribution = models.CurrencyField(label="How much do you put in?", min=0, max=20)


class Welcome(Page):
    @staticmethod
    def vars_for_template(player):
        return {"unshown": "only in the debug panel"}


class Contribute(Page):
    form_model = "player"
    form_fields = ["contribution"]


class Pool(WaitPage):
    @staticmethod
    def after_all_players_arrive(group):
        group.pot = sum(player.contribution for player in group.get_players())
        for player in group.get_players():
            player.payoff = 20 - player.contribution + group.pot * 0.75


class Results(Page):
    pass


class Everyone(WaitPage):
    wait_for_all_groups = True


page_sequence = [Welcome, Contribute, Pool, Results, Everyone]
