"""Buys twins' answers, under a cap, and stores each as it comes."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Sum

from torbel.batch.twinning import PASSING_FAILURES, TwinAsk, Twinning
from torbel.engine import answers
from torbel.engine.events import Answered
from torbel.funding.credit import credit_for, payer_of
from torbel.infra.locks import Busy, exclusive
from torbel.sessions import lifecycle
from torbel.sessions.interventions import Refused
from torbel.sessions.models import Prediction, Twin, TwinCall
from torbel.storage.columns import MOST_DOLLARS
from torbel.storage.database import in_database, in_turn
from torbel_agents import player
from torbel_agents.budget import NOTHING, Budget, OverBudget, dollars
from torbel_agents.calls import Call, Reply
from torbel_agents.keys import UnusableKey

# This many asks in a row lost to the provider mean an outage.
_OUTAGE_STREAK = 10
_ERASED = "Someone was erased meanwhile."


@dataclass
class Tally:
    """All of a twin's runs together."""

    predicted: int
    failed: int
    # Of those that this run was for, with the ones that a provider's fault lost.
    remaining: int
    cost: Decimal
    # Why it stopped early, or why the twin cannot be trusted. Empty if neither.
    problem: str

    def describe(self) -> str:
        failures = f", MODEL FAILURES: {self.failed:,}" if self.failed else ""
        left = f", still to ask: {self.remaining:,}" if self.remaining else ""
        cost = f", cost: {dollars(self.cost)}" if self.cost else ""
        return f"Decisions predicted: {self.predicted:,}{failures}{left}{cost}."


class _Halted(Exception):
    pass


def make_twins(
    twinning: Twinning,
    show: Callable[[float], object] = lambda share: None,
    stopping: threading.Event | None = None,
) -> Tally:
    """Asks for all that is not yet answered. With `stopping` set, it ends once the calls in flight
    are in. Raises `Refused` or `ModelUnavailable` before it buys anything."""
    asyncio.run(player.vet(twinning.spec, capped=twinning.max_cost is not None))
    try:
        with exclusive(f"twins-{twinning.session.pk}", 0.2):
            twinning.check_unchanged()  # Another process may have been quicker.
            kept = {"spec": twinning.spec.model_dump_json(), "max_cost": twinning.max_cost}
            kept |= {"personas": twinning.model_only.table} if twinning.model_only else {}
            twin, _ = Twin.objects.update_or_create(
                session=twinning.session, agent=twinning.agent, defaults=kept
            )
            run = _Run(twinning, twin, show, stopping or threading.Event())
            asyncio.run(run.ask_all())
            return run.tally()
    except Busy:
        raise Refused(f"Another process is making twins of {twinning.session.pk}.") from None
    except UnusableKey as error:
        raise Refused(str(error)) from None


class _Run:
    def __init__(
        self,
        twinning: Twinning,
        twin: Twin,
        show: Callable[[float], object],
        stopping: threading.Event,
    ) -> None:
        self._twinning, self._twin, self._show, self._stopping = twinning, twin, show, stopping
        unsure = twin.calls.filter(cost=None).aggregate(sum=Sum("worst_cost", default=NOTHING))
        self._budget = Budget(twinning.max_cost, self._spent(), unsure["sum"])
        self._credit = credit_for(payer_of(twinning.session.pk), twinning.spec)
        self._asks, self._reading = twinning.remaining(), asyncio.Lock()
        self._settled = self._streak = 0
        self._problem = self._last_error = ""

    def _spent(self) -> Decimal:
        return Decimal(self._twin.calls.aggregate(sum=Sum("cost", default=NOTHING))["sum"])

    async def ask_all(self) -> None:
        # A fault in one must not cancel the others, whose calls are paid for.
        workers = (self._work() for _ in range(self._twinning.spec.calls_in_flight))
        ends = await asyncio.gather(*workers, return_exceptions=True)
        await player.close()
        for error in filter(None, ends):
            raise error

    @property
    def _halted(self) -> bool:
        return bool(self._problem) or self._stopping.is_set()

    async def _work(self) -> None:
        try:
            while not self._halted:
                async with self._reading:
                    ask = await in_database(self._next)
                if ask is None:
                    return
                await self._ask(ask)
        except _Halted:
            pass
        except OverBudget as error:
            self._problem = self._problem or f"{error} Raise the cap to go on."
        except UnusableKey as error:
            self._problem = self._problem or str(error)
        except Exception as error:
            self._problem = repr(error)
            raise

    def _next(self) -> TwinAsk | None:
        return next(self._asks, None)

    async def _ask(self, ask: TwinAsk) -> None:
        row: int | None = None
        # It is stored together with its answer, so that a crash between the two buys none twice.
        answered: Call | None = None

        async def permit(call: Call) -> None:
            nonlocal row
            await self._budget.permit(call)
            try:
                row = await in_database(self._begin, ask, call)
            except BaseException:
                call.cost = NOTHING  # It was never sent.
                self._budget.settle(call)
                raise

        async def log(call: Call) -> None:
            nonlocal row, answered
            self._budget.settle(call)
            if not call.failure:
                answered = call
                return
            await in_database(self._store, ask, row, call, None)
            row = None

        reply = await player.answer(
            self._twinning.spec,
            ask.prompt,
            ask.field,
            seconds=None,
            log=log,
            permit=permit,
            files=ask.files,
            credit=self._credit,
        )
        await in_database(self._store, ask, row, answered, reply)
        self._count(reply)

    def _count(self, reply: Reply) -> None:
        lost = reply.failure in PASSING_FAILURES
        self._streak = self._streak + 1 if lost else 0
        self._settled += not lost
        self._last_error = f"({reply.failure}): {reply.error}" if lost else self._last_error
        if reply.failure == "auth" or self._streak >= _OUTAGE_STREAK:
            self._problem = f"The provider keeps failing {self._last_error}"
        self._show(self._settled / max(self._twinning.outlook.asks, self._settled, 1))

    def _begin(self, ask: TwinAsk, call: Call) -> int:
        with in_turn(), transaction.atomic():
            if self._someone_was_erased() or self._halted:
                raise _Halted
            worst = call.worst_cost and min(call.worst_cost, MOST_DOLLARS)
            return TwinCall.objects.create(**self._where(ask), worst_cost=worst).pk

    def _store(self, ask: TwinAsk, row: int | None, call: Call | None, reply: Reply | None) -> None:
        with in_turn(), transaction.atomic():
            # An erasure could not reach what was in flight, so only its cost is kept.
            erased = self._someone_was_erased()
            if call:
                kept = {
                    "cost": call.cost and min(call.cost, MOST_DOLLARS),
                    "call": "" if erased else msgspec.json.encode(call).decode(),
                }
                if not TwinCall.objects.filter(pk=row or 0).update(**kept):
                    TwinCall.objects.create(**self._where(ask), **kept)
            if reply and not erased:
                Prediction.objects.update_or_create(
                    **self._where(ask), defaults=_prediction(ask, reply, call)
                )
        if erased:
            raise _Halted

    def _someone_was_erased(self) -> bool:
        """In a transaction. An erasure holds the same lock."""
        lifecycle.lock(self._twin.session_id)
        if erased := self._twinning.someone_was_erased():
            self._problem = _ERASED
        return erased

    def _where(self, ask: TwinAsk) -> dict[str, Any]:
        situation = {"society": ask.society, "ask": ask.ask.event.id}
        return {"twin": self._twin, "persona": ask.persona, **situation}

    def tally(self) -> Tally:
        predicted = self._twin.predictions.filter(failure="").count()
        failed = self._twin.predictions.exclude(failure__in=["", *PASSING_FAILURES]).count()
        finished = not (self._halted or self._last_error)
        remaining = 0 if finished else max(self._twinning.outlook.asks - self._settled, 0)
        problem = self._problem
        if remaining and not problem:
            lost = f"The provider failed {self._last_error}"
            problem = lost if self._last_error else "It was stopped."
        if failed > predicted and not problem:
            problem = "The model mostly gave no usable answer. See `failure` in the table."
        return Tally(predicted, failed, remaining, self._spent(), problem)


def _prediction(ask: TwinAsk, reply: Reply, call: Call | None) -> dict[str, object]:
    """A failure has no value, and never a default."""
    value, texts = None, {}
    if not reply.failure:
        given = answers.chosen(ask.ask, reply.value, "model")
        assert isinstance(given.event, Answered)
        value, texts = given.event.chosen, given.texts
    return {
        "name": ask.ask.event.name,
        "first": ask.first,
        "value": msgspec.json.encode(value).decode(),
        "texts": msgspec.json.encode(texts).decode(),
        "failure": reply.failure,
        "served_by": call.served_by[:255] if call else "",
    }
