from pathlib import Path

import pytest

from tests.support.own_games import design, played, write_game
from torbel.engine import GameError, Network, OrderBook, PayoffMatrix, Seat, as_text
from torbel.engine.lens import Lens
from torbel.engine.markdown import to_html
from torbel.studies.dry_run import dry_run
from torbel.studies.problems import StudyError
from torbel.web.console.uploads import UploadReader

PNG = (Path(__file__).parents[2] / "examples/designs/dots-24.png").read_bytes()


def test_a_session_keeps_the_files_that_are_named_and_no_others(tmp_path):
    (tmp_path / "faces").mkdir()
    for name in ("faces/1.png", "faces/2.png", "beep.mp3", "logo.png", "map.png", "passport.png"):
        (tmp_path / name).write_bytes(PNG)
    (tmp_path / "story.md").write_text("![A map](map.png)")
    body = """
        table.tell(1, Image(f"faces/{table.random.randint(1, 2)}.png", alt="A face"))
        table.tell(1, Sound("beep.mp3", alt="A beep"))
    """
    write_game(tmp_path, body)
    made = design(tmp_path, top='logo = "logo.png"', treatment='cover_story = "story.md"')
    assert sorted(made.media) == ["beep.mp3", "faces/1.png", "faces/2.png", "logo.png", "map.png"]
    assert played(type(made).model_validate_json(made.model_dump_json())).state.outcome


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ('if 0: table.tell(1, Image("gone.png", alt="x"))', r"Cannot read .*gone\.png"),
        (
            'table.tell(1, Image(f"a{1}.png", alt="x"))',
            r"line 7: There is no file or widget 'a1\.png'",
        ),
        ('table.tell(1, Page("![x](gone.png)"))', r"Cannot read .*gone\.png"),
        ('table.tell(1, Page("![x](https://example.org/a.png)"))', "load nothing from elsewhere"),
        ('await table.ask(1, "n", Question(Continue("?"), widget="gone.js"))', r"gone\.js"),
        ('await table.ask(1, "n", Question(Continue("?"), widget="dail"))', "widget 'dail'"),
        ('table.tell(1, Image("notes.txt", alt="x"))', r"ends in \.png"),
        ('table.tell(1, Image("big.png", alt="x"))', "larger than 5 MB"),
    ],
)
def test_what_could_not_be_shown_is_refused_before_play(tmp_path, body, said):
    (tmp_path / "big.png").write_bytes(bytes(6 * 2**20))
    write_game(tmp_path, body)
    with pytest.raises((StudyError, GameError), match=said):
        dry_run(design(tmp_path))


def test_a_pale_accent_is_refused(tmp_path):
    with pytest.raises(StudyError, match="darker"):
        design(tmp_path, "bot = 4", top='accent = "#ffcc00"', parts='game = "public_goods"')


def test_an_upload_may_show_a_picture_but_bring_no_script():
    def read(consent):
        raw = {
            "name": "x",
            "payment": {},
            "participants": {"consent": "consent.md"},
            "treatments": [{"name": "t", "players": {"human": 4}}],
            "parts": [{"game": "public_goods"}],
        }
        reader = UploadReader(raw, {"consent.md": consent, "a.png": PNG, "a.js": b"alert(1)"})
        return reader.read(), str(reader.problems.found)

    assert read(b"![A](a.png)")[0].media == {"a.png": PNG}
    assert "cannot run its own code" in read(b"[A](a.js)")[1]
    assert "was not uploaded" in read(b"![A](../a.png)")[1]


def test_markdown_has_formulas_and_files_and_keeps_its_money():
    html = to_html("From $5 to $10: $$x_1^2$$ ![Hear](a.mp3) [Read](b%20c.pdf)", "/f/{}".format)
    assert "From $5 to $10: <math" in html and "<msubsup>" in html
    assert '<audio controls="" src="/f/a.mp3"' in html and 'href="/f/b c.pdf"' in html
    assert "<script" not in to_html(r"$$\text{<script>alert(1)</script>}$$")
    assert to_html("![A face](a.png)").strip() == '<p><img alt="A face"></p>'


def test_markets_matrices_and_networks_in_words():
    one, two, three = map(Seat, (1, 2, 3))
    lens = Lens(1, {1: "you", 2: "B", 3: "A"}, {}, {})
    messages = [
        OrderBook([3, 9], []),
        PayoffMatrix({"up": {"left": (1, 2)}}),
        Network("Ties", [(one, two), (one, three)], {two: "helped"}),
    ]
    assert [as_text(lens.show(message.logged)).splitlines()[-3:] for message in messages] == [
        ["Offers to buy: 9; 3", "Offers to sell: –"],
        [
            "Points for each pair of choices:",
            "- You: Up, Other player: Left → You: 1, Other player: 2",
        ],
        ["- You ↔ Player A, Player B", "- Player A ↔ You", "- Player B (helped) ↔ You"],
    ]
