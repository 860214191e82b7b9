"""Cuts a long transcript into pages that a browser can hold."""

from collections.abc import Sequence

from torbel.history.transcript import Scene

LINES_ON_A_PAGE = 2500


def paged(scenes: Sequence[Scene]) -> list[list[Scene]]:
    """At least one page. A scene is cut only if it would not fit on a page of its own."""
    pages: list[list[Scene]] = [[]]
    room = LINES_ON_A_PAGE
    for scene in scenes:
        for start in range(0, len(scene.lines), LINES_ON_A_PAGE):
            lines = scene.lines[start : start + LINES_ON_A_PAGE]
            if len(lines) > room:
                pages.append([])
                room = LINES_ON_A_PAGE
            pages[-1].append(Scene(f"{scene.title}, continued" if start else scene.title, lines))
            room -= len(lines)
    return pages
