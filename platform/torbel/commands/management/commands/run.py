from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from torbel.analysis.exports.comparing import first_difference
from torbel.analysis.exports.writer import export
from torbel.batch import dispatch, health, run_locks, runs
from torbel.batch.progress import describe, progress_bar
from torbel.batch.reproducing import reproduce
from torbel.commands import base, frozen, playing, spending
from torbel.infra.process import say
from torbel.sessions import lifecycle
from torbel.storage.models import Session
from torbel.studies import cost_notice
from torbel.studies.design import Design
from torbel.studies.estimate import Totals, cells_of
from torbel.studies.warnings import analysis_warnings

_SHORTENED = "In {:,} asks, the oldest history was left out to fit a model's context."


class Command(base.Command):
    help = "Play a study that has no people, with no server. Store it and export it."

    def arguments(self, parser: CommandParser) -> None:
        add, flag = parser.add_argument, "store_true"
        add("study", type=Path, nargs="?", help=frozen.STUDY_HELP)
        frozen.add_option(parser)
        add("--out", type=Path, metavar="DIR", help="a folder for the tables")
        add("--resume", metavar="SESSION", help="go on with a run that stopped")
        add("--reproduce", metavar="SESSION", help="play it again from its logged replies")
        add("--workers", action=flag, help="spread the societies over the running workers")
        add("--estimate", action=flag, help="only say how much there is to play, and to pay")
        add("--fresh", action=flag, help="start anew, though a run of this study is unfinished")
        spending.add_options(parser)

    def run(self, options: Namespace) -> None:
        _check(options)
        with nullcontext() if options.estimate else run_locks.alone_with_folder(options.out):
            self._choose(options)

    def _choose(self, options: Namespace) -> None:
        if options.reproduce:
            return self._reproduce(base.find_session(options.reproduce), options.out)
        if options.resume:
            return self._play(_resumable(options.resume), options, resumed=True)
        design = frozen.chosen_design(options)
        if design.study.has_people:
            raise CommandError(
                f"{options.study} has seats for people. Use `torbel serve` and `torbel open`."
            )
        if options.estimate:
            totals = Totals.of(cells_of(design))
            return self.report(totals, [cost_notice.describe(totals)])
        with nullcontext() if options.fresh else run_locks.alone_with_study(design):
            return self._begin(design, options)

    def _begin(self, design: Design, options: Namespace) -> None:
        if not options.fresh and (session := _unfinished(design)):
            say(f"Going on with the unfinished run {session.pk}. --fresh starts anew.")
            return self._play(session, options, resumed=True)
        if design.models and (other := runs.unfinished_runs(design.study.name).first()):
            again = playing.to_resume(other, options.out)
            say(f"This starts anew. To go on with the unfinished run instead: {again}")
        if design.models:
            cap = design.study.max_cost if options.max_cost is None else options.max_cost
            spending.agree(design, Totals.of(cells_of(design)), cap, options.yes)
        for warning in analysis_warnings(design):
            say(f"Warning: {warning}")
        session = lifecycle.open_session(design, batch=True, max_cost=options.max_cost)
        return self._play(session, options, resumed=False)

    def _play(self, session: Session, options: Namespace, resumed: bool) -> None:
        again = playing.to_resume(session, options.out, options.workers)
        with run_locks.alone_with(session):
            say(f"Session {session.pk}. If it stops: {again}")
            runs.ready(session, options.max_cost, check=resumed)
            health.sound_alarms(session)
            standing = playing.play(session, again, options.workers)
        session.refresh_from_db()
        export([session], options.out)
        result = playing.result(session, standing, options.out)
        shortened = result["shortened_asks"]
        self.report(
            result | frozen.as_json(session),
            [
                f"Session {session.pk}: {describe(standing)}.",
                *([_SHORTENED.format(shortened)] if shortened else []),
                f"The tables are in {options.out}",
            ],
        )
        playing.judge(session, standing, again)

    def _reproduce(self, parent: Session, out: Path) -> None:
        with progress_bar() as progress:
            bar = progress.add_task(f"Reproducing {parent.pk}", total=1)
            session, faults = reproduce(parent, lambda done: progress.update(bar, completed=done))
        export([session], out)
        difference = first_difference(parent, session)
        same = not (difference or faults)
        self.report(
            playing.result(session, runs.standing(session.pk), out)
            | {"same": same, "difference": difference, "faults": faults},
            [
                f"Session {session.pk} played {parent.pk} again, and bought no call.",
                f"Its tables are {'the same' if same else 'NOT THE SAME'}. They are in {out}",
            ],
        )
        if not same:
            first = [f"The first difference is in {difference}"] if difference else []
            raise CommandError("\n".join([*first, *faults[:5]]))


def _check(options: Namespace) -> None:
    if sum(map(bool, (options.study, options.resume, options.reproduce))) != 1:
        raise CommandError("Give either a study file, --resume SESSION or --reproduce SESSION.")
    if (options.estimate or options.fresh) and not options.study:
        raise CommandError("--estimate and --fresh go with a study file.")
    if options.frozen and not options.study:
        raise CommandError("--frozen goes with a study file. A session keeps its bundle.")
    if options.reproduce and (options.workers or options.max_cost is not None):
        raise CommandError("--reproduce calls no model. Leave out --workers and --max-cost.")
    if options.estimate:
        return
    if not options.out:
        raise CommandError("Name a folder for the tables: --out DIR")
    if options.workers and not settings.REDIS_URL:
        raise CommandError("--workers needs the workers' own DATABASE_URL and REDIS_URL.")
    if options.workers and not dispatch.living_workers():
        raise CommandError(dispatch.NO_WORKER)
    options.out.mkdir(parents=True, exist_ok=True)  # Fail before anything is spent.


def _unfinished(design: Design) -> Session | None:
    """A run that began with another bundle, or none, cannot take this one on."""
    session = runs.unfinished(design)
    if session and design.registration not in (None, lifecycle.design_of(session.pk).registration):
        say(f"The unfinished run {session.pk} was not frozen like this, so this is new.")
        return None
    return session


def _resumable(id: str) -> Session:
    session = base.find_session(id)
    if not session.batch:
        raise CommandError(f"Session {id} belongs to a server. Resume it in the console.")
    if session.parent_id and not session.forked_at:
        raise CommandError(f"Session {id} is a reproduction. Use --reproduce {session.parent_id}.")
    return session
