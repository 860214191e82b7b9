"""A researcher's keys and allowance, for a process that cannot see this database."""

import time
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal

from django.contrib.auth.models import User

from torbel.funding import allowances, keys
from torbel.funding.credit import OnAllowance, credit_for, published
from torbel.studies.design import Design
from torbel_agents.keys import UnusableKey, key_variable
from torbel_agents.spec import KEY_VARIABLES


@dataclass
class Loan:
    # By their variables. They are never stored or shown.
    own_keys: dict[str, str] = field(repr=False)
    # The variables that the study's models cannot do without.
    needed: set[str | None]
    cap: Decimal | None
    spent: Decimal | None = None

    def apply(self, environment: MutableMapping[str, str]) -> None:
        """An SDK would send the server's tokens and account ids along with an own key."""
        vendors = tuple(variable.removesuffix("API_KEY") for variable in self.own_keys)
        for name in environment.keys() - self.needed:
            if name.startswith(vendors):
                del environment[name]
        environment.update(self.own_keys)


@contextmanager
def lent(user: User, design: Design, cap: Decimal | None) -> Iterator[Loan]:
    """The process's own cap is all that holds the allowance, so that much is set aside."""
    credits = [(spec, credit_for(user, spec)) for spec in design.models.values()]
    own = {
        variable: credit.key
        for spec, credit in credits
        if credit.key
        for variable in KEY_VARIABLES[spec.provider]
    }
    for spec, credit in credits:
        if not credit.key and key_variable(spec) in own:
            raise UnusableKey(f"{spec.model} would be sent a key that is not meant for it.")
        if isinstance(credit, OnAllowance) and spec != published(spec):
            raise UnusableKey(
                f"On an allowance, {spec.model} can be tried only at its published prices and its "
                "usual address. Take out its own, or open a test session."
            )
    needed = {key_variable(spec) for spec, _ in credits}
    needed |= {service.address_variable for service in keys.SERVICES.values()}
    if not any(isinstance(credit, OnAllowance) for _, credit in credits):
        yield Loan(own, needed, cap)
        return
    # With nothing left, asking for a cent raises the usual refusal.
    left = allowances.left(user) or Decimal("0.01")
    most = left if cap is None else min(cap, left)
    while not (held := allowances.hold(user, most)):
        time.sleep(0.1)
    loan = Loan(own, needed, most)
    try:
        yield loan
    finally:
        allowances.settle(held, loan.spent)
