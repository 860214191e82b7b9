"""What is one observation, in the designs where that is not simply a society."""

from collections.abc import Iterator

from torbel.studies.design import Design


def on_independence(design: Design) -> Iterator[str]:
    if design.sealed:
        yield (
            "Where nobody saw another's move before they were matched, each player's own choices "
            "are one independent observation. Points, and all else that a group makes together, "
            "count once for each society."
        )
    if design.afterwards:
        yield (
            "Players were matched afterwards. A borrowed choice fills a seat that nobody took. It "
            "counts only in its own player's society, and that seat's points count nowhere. Nor do "
            "those of a group for which no choice could be borrowed."
        )
    if any(map(design.is_chain, design.cells)):
        yield (
            "A whole chain is one independent observation, since each generation inherits from "
            "the last. A generation that was abandoned, and so offered again, does not count."
        )
    if design.study.continues:
        yield (
            "Societies that continue the same stored society share their past, so treatments are "
            "compared in pairs. Only the generations that were played anew are here."
        )
