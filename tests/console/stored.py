"""What the tests of stored studies share."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile


def send(researcher, files):
    return researcher.api.post("/studies", files=[("files", each) for each in files.items()])


def stored(researcher, toml, others=None):
    files = {"study.toml": toml.encode(), "consent.md": b"You may leave.", **(others or {})}
    made = send(researcher, files)
    assert made.status_code == 201, made.text
    return made.json()["id"]


def save(researcher, id, toml):
    body = {"toml": toml, "version": researcher.get(f"/studies/{id}")["version"]}
    saved = researcher.api.put(f"/studies/{id}", json=body)
    assert saved.status_code == 200, saved.text


def downloaded(researcher, id, query=""):
    """By their paths within the zip's one folder."""
    reply = researcher.http.get(f"/console/studies/{id}/download/{query}")
    with ZipFile(BytesIO(reply.content)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def zipped(files, method=ZIP_DEFLATED):
    with ZipFile(made := BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return made.getvalue()
