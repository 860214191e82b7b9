"""Pages that authors write by hand."""

from random import Random

import pytest

from torbel.engine.language import catalogue
from torbel.otree import model
from torbel.otree.errors import BridgeError
from torbel.otree.live import load_adapters
from torbel.otree.pages import read_page


def page_of(html):
    return read_page(f'<form id="form">{html}</form>')


def posted(html, **answer):
    form = page_of(html).form
    return form.sent(form.parse(answer))


def test_the_text_is_what_a_person_sees():
    page = page_of("""<p>You <b>earn</b>
        5.</p><!-- a note --><p style="display: none">A secret</p><script>var x</script>
        <table><tr><th></th><th>No</th><th>Yes</th></tr><tr><td>Fair?</td>
        <td><input type="radio" name="fair" value="0"></td>
        <td><input type="radio" name="fair" value="1"></td></tr></table>""")
    assert page.text == "You earn 5.\n- | No | Yes\nFair? | [fair #1] | [fair #2]"


def test_end_tags_may_be_left_out():
    rows = "<tr><td>1<td>2<td>3" * 150
    page = page_of(f"""<p hidden>A secret<p>Seen</p><table>{rows}</table>
        <select name="n" required><option>One<option>Two</select>""")
    assert page.text == "Seen\n" + "1 | 2 | 3\n" * 150 + "[n]"
    assert page.form.controls["n"].field.schema()["enum"] == ["One", "Two"]


def test_a_stray_end_tag_does_not_make_a_page_look_like_the_last():
    form = '<form id="form"></div><input name="n"><button>Next</button></form>'
    page = read_page(f'<div>{form}<input name="outside"></div>')
    assert not page.is_dead_end and list(page.form.controls) == ["n"]


def test_only_what_a_browser_would_send_is_posted():
    html = """<input type="checkbox" name="pet" value="cat"><input type="checkbox" name="pet"
        value="dog"><input name="off" disabled><input name="set" value="3" readonly>
        <button name="buy" value="1">Buy</button><button name="sell" value="1">Sell</button>
        <button type="button" name="help">Help</button>"""
    sent = posted(html, pet={"cat": False, "dog": True}, button="sell=1")
    assert sent == [("pet", "dog"), ("sell", "1"), ("set", "3")]
    assert posted('<button name="ready" value="True">Go</button>') == [("ready", "True")]


@pytest.mark.parametrize(
    ("attributes", "low", "high"),
    [
        ('type="number" required', -100, 100),
        ('type="number" max="-500" required', -600, -500),
        ('type="number" min="2000000000" required', 2e9, 2e9 + 100),
        ('inputmode="decimal" min="0.001" max="0.005" required', 0.001, 0.005),
        ('inputmode="decimal" min="0.125" max="0.135" required', 0.125, 0.135),
        ('inputmode="decimal" min="1"', 1, 101),
        ('type="range"', 0, 100),
    ],
)
def test_random_numbers_keep_to_the_bounds(attributes, low, high):
    form = page_of(f'<input name="n" {attributes}>').form
    for seed in range(30):
        [(_, value)] = form.sent(form.draw(Random(seed), {}))
        assert low <= float(value) <= high


def test_a_random_retry_changes_only_the_refused_field():
    form = page_of("""<div><input name="a" required></div>
        <div><input name="b" required><div class="form-control-errors">No.</div></div>""").form
    drawn = form.draw(Random(0), {"a": "kept", "b": "wrong"})
    assert drawn["a"] == "kept" and drawn["b"] != "wrong"
    assert form.default() == {"a": "[no answer]", "b": "[no answer]"}


def test_what_a_person_cannot_see_is_posted_untouched_and_never_asked():
    form = page_of("""<style>.off { display: none } @media print { label { display: none } }</style>
        <div class="off"><input name="styled" value="3"></div>
        <p hidden><input type="checkbox" name="box"></p>
        <label><input type="radio" name="seen" value="a" hidden>Pretty</label>""").form
    assert (list(form.controls), form.fixed, form.scripted) == (["seen"], [("styled", "3")], [])


def test_what_a_later_rule_or_a_wide_screen_shows_again_is_seen():
    form = page_of("""<style>.tab { display: none } .tab.active { display: block }</style>
        <div class="tab"><input name="a" value="1"></div>
        <div class="tab active"><input name="b"></div>
        <div class="d-none d-md-block"><input name="c"></div>
        <div class="invisible"><input name="d" value="1"></div>""").form
    assert list(form.controls) == ["b", "c"]


@pytest.mark.parametrize(
    ("html", "scripted"),
    [
        ('<input type="hidden" name="n" value="b"><script>let other = 1</script>', []),
        ('<input type="hidden" name="n"><script>forminputs.n.value = 1</script>', ["n"]),
        ('<input type="hidden" name="n2"><script>set("n" + i)</script>', ["n2"]),
        ('<input name="n" readonly><script src="/static/task.js"></script>', ["n"]),
        ('<div class="d-none"><input name="n" required></div>', ["n"]),
    ],
)
def test_a_field_that_a_script_fills_in_is_known(html, scripted):
    assert page_of(html).form.scripted == scripted


def test_a_page_that_a_script_sends_on_is_no_dead_end():
    assert page_of("<p>Thank you.</p>").is_dead_end
    assert not page_of('<a onclick="form.submit()">On</a>').is_dead_end


@pytest.mark.parametrize(
    ("source", "message"),
    [("x = 1", "must set PAGES"), ("\n1 / 0", "Line 2: ZeroDivisionError"), ("(", "SyntaxError")],
)
def test_a_bad_adapter_file_is_explained(tmp_path, source, message):
    (tmp_path / "adapter.py").write_text(source)
    with pytest.raises(BridgeError, match=message):
        load_adapters(tmp_path / "adapter.py")


@pytest.mark.parametrize("language", ["de", "zh"])
def test_the_prompts_wording_is_translated(language):
    assert set(catalogue(language, model.__file__)) == set(model.WORDING.values())
