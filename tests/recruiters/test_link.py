import httpx2
import pytest

from tests.support.crowd import crowd_study, decline, leave_lobby, pay, play
from torbel.studies.problems import StudyError
from torbel.studies.reader import read_study

PANEL = """
[link]
id_parameter = "rid"
expect = { project = "77" }
return_parameter = "back"
allowed_returns = ["https://panel.example/done"]
[link.returns]
declined = "https://panel.example/out?rid={id}"
withdrew = "https://panel.example/early?rid={id}"
"""


async def test_a_panel_gets_its_people_back_by_outcome_and_only_at_allowed_addresses(server):
    session, url = server.open(crowd_study("link", PANEL, societies=9))
    link = httpx2.URL(url, params={"project": "77"})

    def of(id, **more):
        return str(link.copy_merge_params({"rid": id, **more}))

    for wrong, status in (
        (link, 400),
        (of("%RID%"), 400),
        (of("{{rid}}"), 400),
        (of("ann", project="78"), 403),
    ):
        assert httpx2.post(wrong, timeout=60).status_code == status
    assert (await decline(of("a&b=c")))["return_url"] == "https://panel.example/out?rid=a%26b%3Dc"
    allowed = "https://panel.example/done?ticket=1"
    assert (await play(of("=ann", back=allowed)))["return_url"] == allowed
    for number, address in enumerate(
        (
            "https://panel.example.evil.example/done",
            "https://panel.example/done/../away",
            "https://panel.example/done@evil.example",
            "javascript:alert(1)",
        )
    ):
        assert (await play(of(f"p{number}", back=address)))["return_url"] == ""
    assert pay(server, session, "--yes")["bonus_list"].startswith("=ann,3.")


@pytest.mark.parametrize(
    ("table", "query", "back"),
    [
        (
            'panel = "connect"\ncode = "AB12"',
            "participantId=ann&assignmentId=1&projectId=2",
            "https://connect.cloudresearch.com/participant/project/AB12/complete",
        ),
        (
            'panel = "sona"\nsite = "lab"\nexperiment_id = 5\ncredit_token = "abc"',
            "id=901",
            "https://lab.sona-systems.com/webstudy_credit.aspx"
            "?experiment_id=5&credit_token=abc&survey_code=901",
        ),
    ],
)
async def test_presets_credit_only_those_who_are_owed_the_base(server, table, query, back):
    payment = 'partial = { unmatched = "1.00" }'
    _, url = server.open(crowd_study("link", f"[link]\n{table}", people=2, payment=payment))
    assert httpx2.get(url, timeout=60).status_code == 400
    other = query.replace("=", "=x")
    assert (await leave_lobby(f"{url}?{other}"))["return_url"] == ""
    session, url = server.open(crowd_study("link", f"[link]\n{table}"))
    assert (await play(f"{url}?{query}"))["return_url"] == back
    listed = pay(server, session, "--yes")
    [id] = listed["to_approve"]
    assert listed["bonus_list"].startswith(f"{id},0.")


@pytest.mark.parametrize(
    ("recruiter", "table", "problem"),
    [
        ("link", '[link]\npanel = "sona"', "needs site, experiment_id, credit_token"),
        ("link", '[link.returns]\ncompleted = "javascript:alert(1)"', "not an address"),
        ("link", '[link.returns]\ncomplete = "https://a.example"', "Did you mean 'completed'"),
        ("link", '[link]\nreturn_parameter = "back"', "go together"),
        ("link", "[prolific]\nsigned_link = true", 'needs participants.recruiter = "prolific"'),
        ("prolific", '[prolific]\ncodes = { full = "A", dropped = "A" }', "a code of its own"),
        ("prolific", "[listing]\nplaces = 9\nmax_places = 3", "more than max_places"),
        ("mturk", "", "only in USD"),
    ],
)
def test_mistakes_in_recruitment_are_named(torbel, recruiter, table, problem):
    with pytest.raises(StudyError, match=problem):
        read_study(torbel.study(crowd_study(recruiter, table)))


def test_validate_warns_under_the_minimum_hourly_pay(torbel):
    def warnings(minutes, payment=""):
        toml = crowd_study("prolific", f"[listing]\nminutes = {minutes}", payment=payment)
        return " ".join(torbel.json("validate", torbel.study(toml))["warnings"])

    assert warnings(30) == ""
    low = warnings(31, 'partial = { unmatched = "0.50" }')
    assert "over 31 minutes, comes to £5.81 an hour" in low and "minimum of £6.00" in low
    assert "waits out the lobby comes to £3.00 an hour" in low
