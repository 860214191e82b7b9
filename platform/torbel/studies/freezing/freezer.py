"""Freezing a study, and reading one that is held to a bundle."""

import tempfile
from pathlib import Path

from torbel.engine import GameError
from torbel.engine.text_files import UnreadableFile
from torbel.studies.design import Design
from torbel.studies.dry_run import dry_run
from torbel.studies.freezing.bundle import HASH, Bundle
from torbel.studies.freezing.contents import contents
from torbel.studies.freezing.differences import deviations
from torbel.studies.model_checks import vet_models
from torbel.studies.problems import StudyError
from torbel.studies.reader import read_study
from torbel.studies.registration import Registration


def freeze(study: Path, out: Path) -> Bundle:
    """`out` must be new or empty, or hold this very bundle."""
    design = read_study(study)
    bundle = bundle_of(study.read_bytes(), design)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        _check_is_same(bundle, out)
    else:
        _check_stands_alone(bundle, study, design.study.participants.data)
        bundle.write(out)
    return bundle


def bundle_of(study: bytes, design: Design) -> Bundle:
    """`design` is what was read from the study file `study`."""
    vet_models(design, design.study.max_cost)
    dry_run(design)
    files = {path: file.content for path, file in contents(study, design).items()}
    return Bundle.of(files | {"README.md": _readme(design).encode()})


def read_frozen(study: Path, frozen: Path | None = None) -> Design:
    """`study` is a bundle, or a study file that is compared with the bundle `frozen`, if any."""
    if study.is_dir() and frozen is not None:
        raise UnreadableFile(f"--frozen goes with a study file, and {study} is a folder.")
    if not study.is_dir() and frozen is None:
        return read_study(study)
    bundle = Bundle.read(frozen or study)
    if not frozen and lacks_data(bundle):
        raise UnreadableFile(
            f"{study} does not hold the participants' data, which is private. Name your own study "
            f"file, and to `torbel open` add --frozen {study}."
        )
    file = study if frozen else bundle.study_file(study)
    design = read_study(file)
    return held_to(bundle, file.read_bytes(), design)


def held_to(bundle: Bundle, study: bytes, design: Design) -> Design:
    """The design, with the bundle's hash and how it differs from the bundle."""
    found = [*bundle.damage(), *deviations(bundle.files, contents(study, design))]
    registration = Registration(sha256=bundle.sha256, deviations=found)
    return design.model_copy(update={"registration": registration})


def lacks_data(bundle: Bundle) -> bool:
    """Whether its study needs participants' data, of which a bundle has only the hash."""
    return b'"data_sha256":' in bundle.files.get("design.json", b"")


def _check_is_same(bundle: Bundle, out: Path) -> None:
    if not (out / HASH).is_file():
        raise UnreadableFile(f"{out} is in use. Name a new or empty folder.")
    if (there := Bundle.read(out)) != bundle:
        raise UnreadableFile(
            f"{out} holds a different bundle ({there.sha256[:12]}…), or an edited one. "
            "A bundle is never overwritten: name a new folder."
        )


def _check_stands_alone(bundle: Bundle, study: Path, data: str | None) -> None:
    """Better to find out now than after it is registered. Participants' `data` is never in it."""
    with tempfile.TemporaryDirectory() as folder:
        bundle.write(Path(folder))
        try:
            file = bundle.study_file(Path(folder))
            design = read_study(file, study.resolve().parent / data if data else None)
            copied = contents(file.read_bytes(), design)
            problems = list(map(str, deviations(bundle.files, copied)))
        except (StudyError, GameError) as error:
            problems = [str(error).replace(folder, "BUNDLE")]
    if problems:
        raise UnreadableFile(
            f"{study} was not frozen, since its copy does not play the same. A game must import "
            "its helpers at the top, get any other file through a setting, and draw only from "
            "table.random.\n" + "\n".join(problems)
        )


def _readme(design: Design) -> str:
    study = design.study
    games = ", ".join(part.label for part in study.parts)
    lines = [f"Parts: {games}. Societies for each treatment: {study.societies}. Treatments:", ""]
    for treatment in study.treatments:
        players = " + ".join(f"{count} {name}" for name, count in treatment.players.items())
        lines.append(f"- {treatment.name}: {players}")
    seed = f"The seed is {study.seed}."
    if study.seed is None:
        seed = "The study has no seed. Each session draws its own, and its export states it."
    template = Path(__file__).with_name("readme.md.txt").read_text(encoding="utf-8")
    return template.format(name=study.name, treatments="\n".join(lines), seed=seed)
