"""What a study must tell people, and the rules that keep it honest."""

from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from torbel.engine import Note
from torbel.engine.disclosure import STATEMENTS, Disclosure
from torbel.engine.events import TAGS
from torbel.engine.values import Verbatim
from torbel.studies.schema import Agent, Ethics, ModelAgent, Participants, Study, Treatment

_VENDORS = {
    "anthropic": "Anthropic",
    "google": "Google",
    "openai": "OpenAI",
    "openrouter": "OpenRouter",
}
_THIS_COMPUTER = ("127.0.0.1", "localhost", "::1")
_PAY_RULES = {
    "round": "Your bonus is for your points in one round, which is drawn at random at the end.",
    "generation": (
        "Your bonus is for your points in one game or generation, which is drawn at random at the "
        "end."
    ),
    "play": "Your bonus is for your points in one play, which is drawn at random at the end.",
    "part": "Your bonus is for your points in one part, which is drawn at random at the end.",
    "lottery": "Your bonus is a lottery. Each point adds the same to your chance of the prize.",
}
_SUBSTITUTES = (
    "If a person stops answering, a computer program plays for them until they return. "
    "If they return, the points that it earned for them are theirs."
)
_DELEGATES = "Some decisions may be made for a player by a computer program that assists them."
# Or a treatment could call a program a person, with no word of deception.
NEVER_REWORDED = frozenset(
    {*STATEMENTS, *TAGS.values(), "{name} ({tag})", Disclosure.earnings, _SUBSTITUTES, _DELEGATES}
)


def disclosure_for(study: Study, treatment: Treatment, agents: Mapping[str, Agent]) -> Disclosure:
    """The wording depends on the whole study's agents, so that it gives no treatment away."""
    remarks = [_SUBSTITUTES] if study.substitute(treatment) else []
    remarks += [_DELEGATES] if any(a.role == "delegate" for a in treatment.assistants) else []
    return Disclosure(
        treatment.disclosure,
        models_only=all(isinstance(agent, ModelAgent) for agent in agents.values()),
        claimed_agents=treatment.claimed_agents,
        earnings=Verbatim(study.ethics.agent_earnings or "") or Disclosure.earnings,
        remarks=remarks,
    )


def consent_notices(
    study: Study, models: Mapping[str, ModelAgent], afterwards: bool
) -> Iterator[Note]:
    """Shown under the researcher's form, so that consent covers what the design really does."""
    if study.participants.dropout == "substitute":
        yield Note(_SUBSTITUTES)
    if vendors := sorted(filter(None, set(map(vendor_of, models.values())))):
        yield Note(
            "What you write and decide in this study may be sent, without your id, to these "
            "providers of AI services: {vendors}.",
            vendors=list(map(Verbatim, vendors)),
        )
    if vendors := twin_vendors(study):
        yield Note(
            "Afterwards, what you write and decide, and all else that this study knows about you, "
            "may be sent, without your id, to these providers of AI services, so that an AI "
            "language model can try to predict decisions: {vendors}.",
            vendors=list(map(Verbatim, vendors)),
        )
    if rule := _PAY_RULES.get(study.payment.rule):
        yield Note(rule)
    if afterwards:
        yield Note(
            "You decide alone, and are matched with others who take part earlier or later. Your "
            "bonus is worked out once your group is complete, and within {days} days at the most.",
            days=study.participants.settle_days,
        )
        yield Note(
            "If your group is not complete by then, the choices of another participant in the "
            "same situation are used for the empty seat. That does not change their pay, and yours "
            "may be used in the same way. If there are none, you get the usual bonus."
        )
    if study.participants.signals:
        yield Note(
            "During the game we note when you paste text or leave the page. We do not see what "
            "you paste or where you go, and it does not change your pay."
        )
    if (days := study.ethics.retention_days) is not None:
        yield Note("Your id and what you write are erased {days} days after the study.", days=days)
    if study.ethics.reference:
        yield Note("Ethics approval: {reference}", reference=Verbatim(study.ethics.reference))


def twin_vendors(study: Study) -> list[str]:
    return sorted({_VENDORS.get(name, name) for name in study.ethics.twins})


def vendor_of(model: ModelAgent) -> str | None:
    """Who gets what the model is sent. None if that stays on this computer."""
    host = urlsplit(model.base_url).hostname if model.base_url else _VENDORS[model.vendor]
    return None if host in _THIS_COMPUTER else host


def hides_headcount(study: Study) -> bool:
    """Whether the number of people that the lobby waits for would give a treatment away."""
    return any(t.disclosure == "maybe" or t.claimed_agents is not None for t in study.treatments)


def honesty_problems(
    treatment: Treatment, ethics: Ethics, people: Participants, shuffled: bool
) -> Iterator[tuple[str, str]]:
    """Keys and their problems. `{}` in a key stands for the treatment's own."""
    if treatment.people and treatment.disclosure != "labelled" and not shuffled:
        yield "shuffle_seats", "With hidden seats, a fixed order would give the agents away"
    if treatment.cover_story_untrue and treatment.cover_story is None:
        yield "{}.cover_story_untrue", "This needs a cover_story"
    if not treatment.deceives:
        return
    claimed = treatment.claimed_agents
    if claimed is not None and (treatment.disclosure != "count" or claimed >= treatment.size):
        yield "{}.claimed_agents", 'This needs disclosure = "count", and a number below the size'
    if not ethics.deception:
        claim = "An untrue cover story" if claimed is None else "claimed_agents"
        yield "ethics.deception", f"{claim} is a false claim. Allow it with deception = true"
    if not ethics.reference:
        yield "ethics.reference", "A false claim needs the reference of its ethics approval"
    if not people.debrief:
        yield "participants.debrief", "A false claim needs a debrief that explains it"
