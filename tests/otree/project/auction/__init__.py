"""A live page."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "auction"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    bid = models.IntegerField()


class Bid(Page):
    @staticmethod
    def js_vars(player):
        return {"budget": 12}

    @staticmethod
    def live_method(player, message):
        player.bid = message["bid"]
        bids = [each.field_maybe_none("bid") for each in player.group.get_players()]
        return None if None in bids else {0: {"highest": max(bids)}}


class Closed(WaitPage):
    pass


page_sequence = [Bid, Closed]
