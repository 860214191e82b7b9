"""What pays for a researcher's model calls."""

import asyncio
from contextlib import suppress
from decimal import Decimal

from django.contrib.auth.models import User

from torbel.funding import allowances, keys
from torbel.funding.models import Hold, Payer
from torbel.storage.database import PASSING, in_database
from torbel_agents import costs
from torbel_agents.budget import NOTHING
from torbel_agents.calls import Call
from torbel_agents.keys import Credit, UnusableKey, api_key, key_variable
from torbel_agents.spec import KEY_VARIABLES, ModelSpec

_LOOK_SECONDS = 0.1


def payer_of(session: str) -> User | None:
    payer = Payer.objects.filter(session=session).select_related("user").first()
    return payer.user if payer else None


def credit_for(user: User | None, spec: ModelSpec) -> Credit:
    """Their own key, or else the server's. Raises `UnusableKey` if they may use neither."""
    if user is None or key_variable(spec) is None:
        return Credit()
    usual = not spec.base_url and spec.api_key_env in (None, *KEY_VARIABLES[spec.provider])
    name = keys.SERVICES[spec.vendor].name
    if usual and (key := keys.own_key(user, spec.vendor)):
        return Credit(key, f"the {name} key of {user}, under Account")
    limit = allowances.of(user).dollars
    advice = f"Enter a key for {name} under Account, or ask" if usual else "Ask"
    if limit == 0:
        raise UnusableKey(
            f"{user} has no allowance on this server's keys. {advice} an administrator for one."
        )
    try:
        api_key(spec)
    except UnusableKey as error:
        own = f"Enter a key for {name} under Account, or give the server one. " if usual else ""
        raise UnusableKey(f"{own}{error}") from None
    if limit is None:
        return Credit()
    if not costs.is_priced(published(spec)):
        raise UnusableKey(
            f"{spec.model} has no published price, so no allowance could hold. {advice} an "
            "administrator to lift the limit."
        )
    return OnAllowance(user, spec)


def published(spec: ModelSpec) -> ModelSpec:
    """A study may set any prices for itself, so an allowance goes by the provider's."""
    return spec.model_copy(update={"input_price": None, "output_price": None, "base_url": None})


class OnAllowance(Credit):
    def __init__(self, user: User, spec: ModelSpec) -> None:
        super().__init__()
        self._user, self._spec = user, published(spec)
        self._own_prices = self._spec != spec
        self._held: dict[int, Hold] = {}

    async def hold(self, call: Call) -> None:
        worst = costs.worst_of(self._spec, call)
        assert worst is not None
        while not (held := await in_database(allowances.hold, self._user, worst)):
            await asyncio.sleep(_LOOK_SECONDS)
        self._held[id(call)] = held

    async def settle(self, call: Call, sent: bool = True) -> None:
        if held := self._held.pop(id(call), None):
            # The reply must not be lost for this. The hold then stays, at its worst.
            with suppress(*PASSING):
                await in_database(allowances.settle, held, self._cost(call) if sent else NOTHING)

    def _cost(self, call: Call) -> Decimal | None:
        if not (self._own_prices and (call.input_tokens or call.output_tokens)):
            return call.cost
        cached = call.cache_read_tokens, call.cache_write_tokens
        return costs.price(self._spec, call.input_tokens, call.output_tokens, *cached)
