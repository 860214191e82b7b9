"""Puts the report together as one HTML file, which needs no script and no other file."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import replace

from torbel.analysis.exports.independence import on_independence
from torbel.analysis.exports.rows import call_rows, session_rows
from torbel.analysis.reports import (
    agent_detection,
    assistants,
    attrition,
    evolution,
    forks,
    games,
    latex,
    preregistration,
    surveys,
)
from torbel.analysis.reports.baselines import Result, shipped, with_results
from torbel.analysis.reports.blocks import Section, Topic, written
from torbel.analysis.reports.cautions import cautions
from torbel.analysis.reports.dataset import Dataset
from torbel.analysis.reports.declared import methods, results
from torbel.analysis.reports.likeness import sections as likeness
from torbel.analysis.reports.rendering import rendered
from torbel.analysis.standalone import one_file
from torbel.engine.findings import FEWEST_SOCIETIES, Outcome, Row
from torbel.engine.survey import survey
from torbel.sessions.balance import balances
from torbel.sessions.deviations import record
from torbel.sessions.lifecycle import design_of
from torbel.storage.database import snapshot
from torbel.storage.models import Session


def report(
    sessions: Sequence[Session], baselines: Mapping[str, Sequence[Row]], own: Sequence[Result] = ()
) -> tuple[str, list[str]]:
    """The page, and the cautions at its top."""
    page, _, warnings = report_with_latex(sessions, baselines, own)
    return page, warnings


def report_with_latex(
    sessions: Sequence[Session], baselines: Mapping[str, Sequence[Row]], own: Sequence[Result] = ()
) -> tuple[str, str, list[str]]:
    """The page, its methods and tables as LaTeX, and the cautions."""
    dataset, counted, records = Dataset(), [], {}
    with snapshot():
        for session in sessions:
            design = design_of(session.pk)
            dataset.add(session.pk, design, session_rows(session, frames=False), call_rows(session))
            counted += balances(session, design)
            records[session.pk] = record(session, design)
    sections, unused = _parts(dataset, baselines, own)
    sections += likeness.of_models(dataset)
    if spotted := agent_detection.topic(dataset):
        sections.append(Section("Spotting the agents", [spotted]))
    sections += forks.sections(sessions)
    declared = results.run(dataset)
    sections = [
        *(results.section(each, len(declared) > 1) for each in declared),
        *(replace(section, exploratory=True) for section in sections),
    ]
    ran = Topic(listings=list(attrition.listings(dataset, counted)))
    sections.append(Section("How the study ran", [ran]))
    sections += preregistration.sections(records)
    warnings = [*cautions(sessions, dataset, counted), *preregistration.cautions(records)]
    warnings += [f"The baseline {name} is not shown: no result here matches it." for name in unused]
    warnings += results.cautions(dataset, declared)
    shown = [rendered(section) for section in sections]
    paragraph = methods.paragraph(dataset, counted, records, declared)
    tex = latex.document(shown, warnings, paragraph)
    context = {
        "kind": "report",
        "tiles": {
            "Treatments": written(len(dataset.treatments)),
            "Societies started": written(sum(balance.started for balance in counted)),
            "People seated": written(sum(balance.seated for balance in counted)),
            "Asks in games": written(sum(asks.total() for asks in dataset.asks.values())),
        },
        "cautions": warnings,
        "sections": shown,
        "paragraph": paragraph,
        "latex": base64.b64encode(tex.encode()).decode(),
        "other_units": dict.fromkeys(
            n for d in dataset.designs.values() for n in on_independence(d)
        ),
        "fewest": FEWEST_SOCIETIES,
    }
    return one_file("report/report.html", sessions, context), tex, warnings


def _parts(
    dataset: Dataset, baselines: Mapping[str, Sequence[Row]], own: Sequence[Result]
) -> tuple[list[Section], list[str]]:
    """A section for each part, and the baselines that none of them drew."""
    sections, drawn, outcomes = [], set(), set()
    for part in sorted(dataset.parts):
        if part.game == survey.name:
            topics = surveys.topics(dataset, part)
        else:
            findings = games.findings_of(dataset, part, baselines)
            # Data that the researcher brings takes the place of the means that came from it.
            published = [result for result in shipped(part.game) if result.name not in baselines]
            findings = with_results(dataset, part, findings, [*published, *own])
            drawn |= {b.name for f in findings if isinstance(f, Outcome) for b in f.baselines}
            outcomes |= {f.name for f in findings if isinstance(f, Outcome)}
            topics = [*games.topics(dataset, findings), evolution.topic(dataset, part)]
            topics.append(assistants.topic(dataset, part))
        title = f"Part {part.number}: {part.title}" if len(dataset.parts) > 1 else part.title
        nothing = [Topic(notes=["There are no results in this part yet."])]
        sections.append(Section(title, list(filter(None, topics)) or nothing))
    asked = dict.fromkeys([*baselines, *(result.name for result in own)])
    typed = (each for each in own if each.name in drawn and not each.game)
    misnamed = [f"{r.name} for “{name}”" for r in typed for name in r.means if name not in outcomes]
    return sections, [*(name for name in asked if name not in drawn), *misnamed]
