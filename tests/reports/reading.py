"""A report, as its reader sees it."""

import base64
from xml.etree import ElementTree

from bs4 import BeautifulSoup


class Report:
    def __init__(self, torbel, *arguments):
        self.file = torbel.folder / "report.html"
        self.warnings = torbel.json("report", *arguments, "--out", self.file)["warnings"]
        self.html = self.file.read_text(encoding="utf-8")
        self.page = BeautifulSoup(self.html, "html.parser")
        self.text = self.page.body.get_text(" ")
        links = self.page.select("figure a[download]")
        self.figures = [
            ElementTree.fromstring(base64.b64decode(a["href"].partition(",")[2])) for a in links
        ]

    def table(self, title, part=None):
        """The first with that title, as a list of dicts."""
        within = self.page.select_one(f"#section-{part}") if part else self.page
        head, *rows = within.find(role="group", attrs={"aria-label": title}).select("tr")
        columns = [cell.text for cell in head.select("th")]
        return [dict(zip(columns, (c.text for c in r.select("th, td")), strict=True)) for r in rows]

    def means(self, title):
        return {row["Group"]: row["Mean"] for row in self.table(title)}
