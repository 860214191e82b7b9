"""A stored study's pre-registration bundles. They stay in the database, and never reach a disk."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from torbel.studies.design import Design
from torbel.studies.freezing.bundle import CHECKSUMS, HASH, Bundle
from torbel.studies.freezing.freezer import bundle_of, held_to
from torbel.web.console.models.jobs import StoredBundle
from torbel.web.console.models.studies import StudyVersion


def freeze(version: StudyVersion, design: Design) -> None:
    """`design` is what was read from the version."""
    bundle, zipped = bundle_of(version.toml.encode(), design), BytesIO()
    with ZipFile(zipped, "w", ZIP_DEFLATED) as archive:
        for path, content in bundle.sealed.items():
            archive.writestr(path, content)
    rest = {"study_id": version.study_id, "zipped": zipped.getvalue()}
    version.bundles.get_or_create(sha256=bundle.sha256, defaults=rest)


def registered(version: StudyVersion, design: Design) -> Design:
    """The design, held to the study's latest bundle if it has one."""
    stored = StoredBundle.objects.filter(study=version.study_id).order_by("pk").last()
    if stored is None:
        return design
    with ZipFile(BytesIO(stored.zipped)) as archive:
        files = {path: archive.read(path) for path in archive.namelist() if path != HASH}
    bundle = Bundle(stored.sha256, files.pop(CHECKSUMS), files)
    return held_to(bundle, version.toml.encode(), design)
