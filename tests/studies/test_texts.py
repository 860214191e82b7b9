"""A researcher's text arrives as it was written, or is refused."""

import pytest
from bs4 import BeautifulSoup

from tests.support.people import study
from torbel.engine.markdown import to_html
from torbel.studies.problems import StudyError
from torbel.studies.reader import read_study

TOML = study("human = 1, random = 5")


def read(folder, consent=b"Consent", toml=TOML):
    (folder / "consent.md").write_bytes(consent)
    (folder / "study.toml").write_text(toml, encoding="utf-8")
    return read_study(folder / "study.toml")


@pytest.mark.parametrize(
    "text",
    [
        "You earn 20 - gift + 0.4*pot - 3*fines.",
        "If gift<mean and pot>40 you may be fined.",
        "If a<b and c>d, then (a+b)*(c+d)*(e) or x**2+y**2.",
        "Write <your name> here.",
        "收益=0.4*总额-罚款*3*次数",
        "[Payment]: 5",
        ">50 points earn a bonus.",
    ],
)
def test_arithmetic_stays_text(text):
    assert BeautifulSoup(to_html(text), "html.parser").text.strip() == text


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("*a* **b**(c) x<sub>1</sub>", "<em>a</em> <strong>b</strong>(c) x<sub>1</sub>"),
        ("这是**重要**的", "<strong>重要</strong>"),
        ("1. Never\n7. Always", '<li value="7">Always'),
        ("1. One\n1. Two", "<li>Two"),
        ("See <https://example.org>.", 'href="https://example.org"'),
        ("[Here][1]\n\n[1]: https://example.org", 'href="https://example.org"'),
        ("Type `<!-- x -->`.<!-- A note. -->", "<code>&lt;!-- x --&gt;</code>.</p>"),
    ],
)
def test_markup_still_works(text, html):
    assert html in to_html(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read(tmp_path, encoding):
    assert (
        read(tmp_path, "# 知情同意\r\n\r\nGrüße".encode(encoding)).consent == "# 知情同意\n\nGrüße"
    )


@pytest.mark.parametrize(
    "consent",
    [
        "Привет".encode("utf-16-le"),
        "同意します".encode("iso-2022-jp"),
        "# 知情同意书\n\n你可以随时退出。".encode("gbk"),
        "Sie können gehen.".encode("cp1252"),
        "Dziękujemy".encode("cp1250"),
        "同意します".encode("shift_jis"),
        b"{\\rtf1\\ansi You may leave.}",
        "You may leave.".encode("utf-16-le"),
    ],
)
def test_any_other_text_is_refused(tmp_path, consent):
    with pytest.raises(StudyError, match=r"participants.consent: .* Save it as UTF-8"):
        read(tmp_path, consent)


def test_a_comment_that_is_never_closed_is_refused(tmp_path):
    with pytest.raises(StudyError, match="never closes it"):
        read(tmp_path, b"You may leave. <!-- We expect nobody to.")


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("currency = “GBP”", "curly quotes"),
        ('currency = "GBP”', "curly quotes"),
        ('currency\u00a0= "GBP"', "a no-break space"),
        ('currency \uff1d "GBP"', "the character FULLWIDTH EQUALS SIGN"),
    ],
)
def test_a_word_processors_characters_are_named(tmp_path, typed, named):
    with pytest.raises(StudyError, match=f"Line 6 has {named}"):
        read(tmp_path, toml=TOML.replace('currency = "GBP"', typed))
