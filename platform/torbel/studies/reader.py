"""Reads a study file into a design, or says all that is wrong with it at once."""

import posixpath
import secrets
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from torbel.engine import media
from torbel.engine.conditions import Condition
from torbel.engine.language import ENGLISH, BadCatalogue, Language
from torbel.engine.learning import LearningError
from torbel.engine.own_code import load_function
from torbel.engine.questionnaire.questions import SurveyQuestion
from torbel.engine.text_files import UnreadableFile, decode_text, parse_toml
from torbel.engine.values import decode
from torbel.studies import names_in_code, size
from torbel.studies.analysis_checks import analysis_problems
from torbel.studies.analysis_plan import Analysis
from torbel.studies.cells import CellReader
from torbel.studies.condition_checks import condition_problems
from torbel.studies.design import EARLIER_TREATMENT, Design
from torbel.studies.disclosure import honesty_problems
from torbel.studies.games import sources
from torbel.studies.names_in_code import in_settings
from torbel.studies.participant_data import ParticipantData, read_participant_data
from torbel.studies.payment import Payment
from torbel.studies.policies import FrozenPolicy, read_policy
from torbel.studies.policy_checks import policy_problems
from torbel.studies.problems import StudyError, suggestion
from torbel.studies.recordings import Recording
from torbel.studies.recruitment import RECRUITMENT, recruitment_problems
from torbel.studies.schema import (
    Ethics,
    Heading,
    ModelAgent,
    Participants,
    RecordedAgent,
    Study,
    policy_folders,
    substitute,
)
from torbel.studies.screening import Screening
from torbel.studies.timing import TIMING, Wave
from torbel.studies.timing_checks import timing_problems
from torbel_agents.personas import BadPersona, personas_of

_ONLY_PLAYERS = "Only players get personas. Name another agent as a substitute or an assistant"
_OPTIONAL = TIMING | {"analysis": Analysis, "screening": Screening}
_QUESTIONS = TypeAdapter(list[SurveyQuestion])
_SECTIONS = (
    "payment",
    "participants",
    "ethics",
    "agents",
    "treatments",
    "factors",
    "parts",
    *RECRUITMENT,
    *_OPTIONAL,
)


def read_study(path: Path, data: Path | None = None) -> Design:
    """`data` is where the participants' data is, if not where the study says."""
    try:
        raw = parse_toml(decode_text(size.read_at_most(path, size.TEXT_MB)))
    except OSError as error:
        raise StudyError(str(path), [("", f"Cannot read it: {error.strerror}.")]) from None
    except UnreadableFile as error:
        raise StudyError(str(path), [("", str(error))]) from None
    return design_from(raw, path.resolve().parent, str(path), data)


def design_from(raw: dict[str, Any], folder: Path, file: str, data: Path | None = None) -> Design:
    reader = Reader(raw, folder)
    reader.data = data
    return read_with(reader, file)


def read_with(reader: "Reader", file: str) -> Design:
    design = reader.read()
    if design is None:
        raise StudyError(file, reader.problems.found)
    turns = max(size.turns_of_a_society(design, each) for each in design.study.treatments)
    if turns > size.TURNS_A_SOCIETY:
        limit = f"{size.TURNS_A_SOCIETY:,} turns (players × generations × plays × rounds)"
        raise StudyError(file, [("parts", f"A society may have at most {limit}, not {turns:,}")])
    return design


class Reader(CellReader):
    """Each section is checked on its own, so that one mistake hides no other."""

    data: Path | None = None

    def read(self) -> Design | None:
        top = {key: value for key, value in self.raw.items() if key not in _SECTIONS}
        heading = self.problems.salvage(Heading, top, "", also=_SECTIONS)
        beside = [game.source for game in self.games.values()]
        try:
            self.language = Language.of(heading.language if heading else ENGLISH, *beside)
        except BadCatalogue as error:
            self.problems.add("language", str(error))
        payment = self.problems.check(Payment, self.raw.get("payment", {}), "payment")
        people = self.problems.salvage(
            Participants, self.raw.get("participants", {}), "participants"
        )
        people = people or Participants()
        ethics = self.problems.salvage(Ethics, self.raw.get("ethics", {}), "ethics") or Ethics()
        recruitment: dict[str, Any] = {
            key: self.problems.check(table, self.raw.get(key, {}), key)
            for key, table in RECRUITMENT.items()
        }
        for key, problem in recruitment_problems(people.recruiter, set(self.raw), payment):
            self.problems.add(key, problem)
        optional: dict[str, Any] = {
            key: self.problems.check(table, self.raw[key], key)
            for key, table in _OPTIONAL.items()
            if key in self.raw
        }
        consent = self._text("participants.consent", people.consent)
        debrief = self._text("participants.debrief", people.debrief)
        self._media_of_text("participants.consent", people.consent, consent)
        self._media_of_text("participants.debrief", people.debrief, debrief)
        self._check_logo(heading.logo if heading else None)
        data = self._participant_data(people)
        # Otherwise it is not known what people bring.
        if all(optional.values()) and (data or not people.data):
            brought = _brought(people, data, optional.get("wave"), optional.get("screening"))
            self._check_conditions(brought, data, heading.shuffle_parts if heading else [])
        self._check_order(heading.shuffle_parts if heading else [])
        self._check_prompts()
        self._check_needs_of_people(people)
        self._check_personas(people)
        self._check_recordings()
        policies, policy_files = self._policies()
        self._check_substitutes(people)
        shuffled = heading is None or heading.shuffle_seats
        for where, treatment in self.treatments.items():
            for key, problem in honesty_problems(treatment, ethics, people, shuffled):
                self.problems.add(key.format(where), problem)
        for number, game in self.games.items():
            self._settings(game, self.parts[number].model_extra or {}, f"parts[{number}]")
        cells = {t.name: self._cell(key, t) for key, t in self.treatments.items()}
        self._check_rewordings()
        for name, count in Counter(t.name for t in self.treatments.values()).items():
            if count > 1:
                self.problems.add("treatments", f"{count} treatments are named {name!r}")
        if self.crossing:
            self.problems.found = self.crossing.traced(self.problems.found)
        if self.problems.found or heading is None:
            return None
        own_games = [game for n, game in self.games.items() if ":" in self.parts[n].game]
        study = Study(
            **dict(heading),
            **recruitment,
            **optional,
            payment=payment,
            participants=people,
            ethics=ethics,
            agents=self.agents,
            treatments=list(self.treatments.values()),
            parts=list(self.parts.values()),
        )
        brings = data or people.parameters or study.wave or study.screening
        design = Design(
            study=study,
            seed=secrets.randbits(48) if study.seed is None else study.seed,
            folder=str(self.folder),
            consent=consent,
            debrief=debrief,
            cells=cells,
            files=self.files,
            code=sorted(self.code),
            shown_files=self.media if self.media or own_games else None,
            named_values=self._named_values(study) if brings else [],
            participant_data=data,
            wording=dict(self.language.entries),
            codebook=self.codebook,
            levels=self.crossing.levels if self.crossing else {},
            sources={file: text for game in own_games for file, text in sources(game).items()},
            afterwards=self.afterwards and study.has_people,
            policies=policies,
            policy_files=policy_files,
        )
        for check in (timing_problems, analysis_problems, policy_problems):
            for key, problem in check(design):
                self.problems.add(key, problem)
        return None if self.problems.found else design

    def _check_logo(self, logo: str | None) -> None:
        if logo and not media.type_of(logo).startswith("image"):
            self.problems.add("logo", f"Name a picture that ends in {media.endings('image')}")
        elif logo:
            self._keep_all("logo", [logo], [""])

    def _participant_data(self, people: Participants) -> ParticipantData | None:
        if people.recruiter == "lab" and (people.data or people.parameters):
            self.problems.add("participants", "In a lab, nobody has an id or a link of their own")
        if people.data is None:
            return None
        try:
            data = read_participant_data(self._file(name := str(self.data or people.data)))
        except UnreadableFile as error:
            self.problems.add("participants.data", f"{people.data}: {error}")
            return None
        del self.files[name]
        for name in sorted(data.typical.keys() & people.parameters):
            problem = f"{people.data} has a column {name!r}, which a link could then overrule"
            self.problems.add("participants.parameters", problem)
        return data

    def _named_values(self, study: Study) -> list[str]:
        named = {text for game in self.games.values() for text in names_in_code.in_code(game)}
        for part in self.parts.values():
            named |= {*Condition(part.show_if or "true").texts, *in_settings(part.model_extra)}
        for question in study.screening.questions if study.screening else ():
            named |= {option for item in question.items() for option in item.options}
        return sorted(named)

    def _check_conditions(
        self, brought: dict[str, Any], data: ParticipantData | None, shuffled: list[str]
    ) -> None:
        drawn = [n for n, part in self.parts.items() if {str(n), part.label} & {*shuffled}]
        for number, part in self.parts.items():
            earliest = drawn[0] if number in drawn else number
            before = (n for n in self.games if (drawn[-1] if n in drawn else n) < earliest)
            questions = self._questions(number)
            if not (part.show_if or any(question.reads for question in questions)):
                continue
            earlier = {name for n in before for name in self._variables(n)}
            conditions = [(f"parts[{number}].show_if", part.show_if, earlier)]
            for at, question in enumerate(questions, 1):
                key = f"parts[{number}].questions[{at}]"
                conditions.append((f"{key}.show_if", question.show_if, earlier))
                # A name in the wording needs a value just as one in a condition does.
                conditions += [(f"{key}.text", n, earlier) for n in sorted(question.placeholders)]
                earlier = earlier | question.sets
            for key, text, known in conditions:
                table = None if key.endswith("text") else data
                for problem in condition_problems(Condition(text or "true"), known, brought, table):
                    self.problems.add(key, problem)

    def _questions(self, number: int) -> list[SurveyQuestion]:
        """None for a game, or if they are wrong, which is reported with the part's settings."""
        with suppress(ValidationError):
            if self.parts[number].game == "survey":
                return _QUESTIONS.validate_python(
                    (self.parts[number].model_extra or {}).get("questions")
                )
        return []

    def _variables(self, number: int) -> set[str]:
        if (game := self.games[number]).scored:
            return names_in_code.variables(game)
        return {name for question in self._questions(number) for name in question.sets} or {"*"}

    def _check_order(self, names: list[str]) -> None:
        drawn = {n: p for n, p in self.parts.items() if {str(n), p.label} & {*names}}
        known = {name for n, part in self.parts.items() for name in (str(n), part.label)}
        for name in (name for name in names if name not in known):
            self.problems.add(
                "shuffle_parts", f"There is no part {name!r}." + suggestion(name, known)
            )
        if len({self.games[number].scored for number in drawn if number in self.games}) > 1:
            self.problems.add(
                "shuffle_parts", "Shuffle games among games, or surveys among surveys"
            )
        if names and any(isinstance(agent, RecordedAgent) for agent in self.agents.values()):
            self.problems.add("shuffle_parts", "A recording needs its parts in a fixed order")

    def _check_prompts(self) -> None:
        for name, agent in self.agents.items():
            if isinstance(agent, ModelAgent) and agent.prompt:
                try:
                    load_function(agent.prompt, self._code)
                except ValueError as error:
                    self.problems.add(f"agents.{name}.prompt", str(error))

    def _check_personas(self, people: Participants) -> None:
        treatments = self.treatments.values()
        helpers = {given.agent for each in treatments for given in each.assistants}
        helpers |= {substitute(people, self.agents, t) or "" for t in treatments if t.people}
        for name, agent in self.agents.items():
            if not (isinstance(agent, ModelAgent) and agent.personas is not None):
                continue
            table = self._called(agent.personas)
            try:
                personas_of(self._file(agent.personas), agent.persona)
            except UnreadableFile as error:
                self.problems.add(f"agents.{name}.personas", f"{table}: {error}")
            except BadPersona as error:
                self.problems.add(f"agents.{name}.persona", f"With {table}: {error}")
            if name in helpers:
                self.problems.add(f"agents.{name}.personas", _ONLY_PLAYERS)

    def _called(self, file: str) -> str:
        return file

    def _check_recordings(self) -> None:
        for name, agent in self.agents.items():
            if isinstance(agent, RecordedAgent):
                try:
                    Recording(agent.recorded, self._file(agent.recorded))
                except UnreadableFile as error:
                    self.problems.add(f"agents.{name}.recorded", str(error))

    def _policies(self) -> tuple[dict[str, FrozenPolicy], dict[str, bytes]]:
        """By folder, and their files by hash."""
        policies: dict[str, FrozenPolicy] = {}
        files: dict[str, bytes] = {}
        for name, agent in self.agents.items():
            for key, folder in policy_folders(agent).items():
                try:
                    policies[folder], own = read_policy(partial(self._policy_file, folder))
                    files |= own
                except (LearningError, UnreadableFile) as error:
                    self.problems.add(f"agents.{name}.{key}", str(error))
        return policies, files

    def _policy_file(self, folder: str, file: str, megabytes: int) -> bytes:
        try:
            self._file(name := posixpath.join(folder, file), megabytes)
        except UnreadableFile as error:
            within = sorted((self.folder / folder).glob(f"*/{file}"))
            named = " or ".join(posixpath.join(folder, each.parent.name) for each in within)
            hint = f"Name {named}" if named else "Name a policy's folder that `torbel train` wrote"
            raise UnreadableFile(f"{error}. {hint}") from None
        return self.files.pop(name)

    def _check_substitutes(self, people: Participants) -> None:
        if people.dropout != "substitute":
            return
        for treatment in filter(lambda treatment: treatment.people, self.treatments.values()):
            name = substitute(people, self.agents, treatment)
            if name is None or isinstance(self.agents.get(name), RecordedAgent):
                self.problems.add("participants.substitute", "Name a model or a bot to stand in")
            else:
                self._check_agent(name, "participants.substitute", list(self.games.values()))

    def _check_needs_of_people(self, people: Participants) -> None:
        if any(treatment.people for treatment in self.treatments.values()):
            if people.consent is None:
                self.problems.add(
                    "participants.consent", "A study with people needs a consent form"
                )
            if "payment" not in self.raw:
                self.problems.add("payment", "A study with people needs a [payment] table")


def _brought(
    people: Participants,
    data: ParticipantData | None,
    wave: Wave | None,
    screening: Screening | None,
) -> dict[str, Any]:
    """A usual value of each variable that people come with."""
    values = dict.fromkeys(people.parameters, "") | (decode(data.typical, {}) if data else {})
    values |= {EARLIER_TREATMENT: "", **decode(wave.vars, {})} if wave else {}
    return values | (screening.example() if screening else {})
