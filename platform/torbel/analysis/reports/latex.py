"""The report's tables as LaTeX, for the package booktabs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_ROWS_ON_A_PAGE = 35
_SPECIAL = str.maketrans(
    {each: f"\\{each}" for each in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "×": r"$\times$", "–": "--"}
    # After the end of a row, these would be read as its options.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {"“": "``", "”": "''", "’": "'", "≥": r"$\geq$", "≤": r"$\leq$", "→": r"$\to$"}
)


def escaped(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).translate(_SPECIAL)


def document(sections: Sequence[Mapping[str, Any]], cautions: Sequence[str], methods: str) -> str:
    """To `\\input`, or to copy from. `sections` are as the page's template takes them."""
    blocks = [r"% It needs \usepackage{booktabs,graphicx}."]
    blocks += [rf"\paragraph{{Methods}} {escaped(methods)}"] if methods else []
    blocks += [rf"\paragraph{{Warning}} {escaped(caution)}" for caution in cautions]
    for section in sections:
        about = section["title"] + (", exploratory" if section["exploratory"] else "")
        for topic in section["topics"]:
            tables = [*topic["tables"], *(figure["table"] for figure in topic["figures"])]
            blocks += ["\n".join(_table(p, about)) for table in tables for p in _pages(table)]
        blocks.append(r"\clearpage")
    return "\n\n".join(blocks) + "\n"


def _pages(table: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    for start in range(0, len(table["rows"]), _ROWS_ON_A_PAGE):
        title = table["title"] + (", continued" if start else "")
        yield {**table, "title": title, "rows": table["rows"][start : start + _ROWS_ON_A_PAGE]}


def _table(table: Mapping[str, Any], about: str) -> Iterator[str]:
    def line(cells: Sequence[Sequence[Any]]) -> str:
        return " & ".join(escaped(cell[0]) for cell in cells) + r" \\"

    caption = f"{table['title']} ({about}). {table['note']}".strip()
    alignment = "".join("r" if numeric else "l" for _, numeric in table["columns"])
    yield from (r"\begin{table}[!htbp]", r"\centering", rf"\caption{{{escaped(caption)}}}")
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield from (rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(table["columns"]))
    yield from (r"\midrule", *map(line, table["rows"]), r"\bottomrule")
    yield from (r"\end{tabular}}", r"\end{table}")
