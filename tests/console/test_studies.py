"""Stored studies: their API, list, versions, copies and sharing."""

import re
from concurrent.futures import ThreadPoolExecutor

from playwright.async_api import expect

from tests.console.researcher import audit, new_researcher, post, state_of, study, visit, words
from tests.console.stored import downloaded, save, stored
from tests.lab.staff import Lab, lab_study
from tests.support.people import take_part, until


def test_a_save_follows_only_the_latest_version(owner, other):
    toml = "# Why it is so.\n" + study("saved")
    id = stored(owner, toml)
    first = owner.get(f"/studies/{id}")
    assert (first["toml"], first["version"], first["problems"]) == (toml, 1, [])
    assert id in [each["id"] for each in owner.get("/studies?stored=true")]
    assert all(isinstance(name, str) for name in owner.get("/studies"))

    def put(seed, version=1, by=owner):
        body = {"toml": toml.replace("seed = 1", f"seed = {seed}"), "version": version}
        return by.api.put(f"/studies/{id}", json=body)

    with ThreadPoolExecutor(4) as pool:
        replies = sorted(pool.map(put, range(2, 6)), key=lambda reply: reply.status_code)
    assert [reply.status_code for reply in replies] == [200, 409, 409, 409]
    assert owner.get(f"/studies/{id}") == replies[0].json()
    assert owner.get(f"/studies/{id}?version=1")["toml"] == toml
    assert [put(7, version).status_code for version in (0, 3, 10**30)] == [409] * 3
    assert "not valid TOML" in put("[", 2).json()["error"]
    assert put(7, 2, other).status_code == 404
    assert id not in [each["id"] for each in other.get("/studies?stored=true")]

    assert [problem["key"] for problem in put('"x"', 2).json()["problems"]] == ["seed"]
    assert owner.api.post(f"/studies/{id}/sessions", json={}).status_code == 422
    opened = owner.api.post(f"/studies/{id}/sessions", json={"version": 2, "test": True})
    assert (opened.status_code, opened.json()["test"]) == (201, True)
    assert f'Version 2 of <a href="/console/studies/{id}/"' in owner.http.get("/console/").text
    page = owner.http.get(f"/console/sessions/{opened.json()['id']}/")
    assert f'/console/studies/{id}/">saved</a>, version 2' in page.text


def test_the_list_is_searched_paged_and_archived(server, http):
    with new_researcher(server, http, "collector") as me:

        def names(query=""):
            return re.findall(r'/edit/">([^<]+)', me.http.get(f"/console/studies/{query}").text)

        assert "Make your first study" in words(me.http.get("/console/studies/"))
        ids = [stored(me, f'name = "n{number}"') for number in range(26)]
        save(me, ids[3], study("<b>Trust", game="public_goods"))
        assert names()[:2] == ["&lt;b&gt;Trust", "n25"]
        assert (len(names()), names("?page=2")) == (25, ["n0"])
        assert names("?search=PUBLIC_goods+collector") == ["&lt;b&gt;Trust"]
        assert names("?search=n3") == []
        post(me.http, f"/console/studies/{ids[25]}/archive/", archived="true")
        assert (names("?search=n25"), names("?archived=1")) == ([], ["n25"])
        post(me.http, f"/console/studies/{ids[25]}/archive/", archived="false")
        assert (names("?search=n25"), names("?archived=1")) == (["n25"], [])


def test_versions_are_grouped_compared_restored_and_copied(owner, other):
    toml = study("history")
    id = stored(owner, toml)
    page = f"/console/studies/{id}/"
    post(owner.http, f"{page}sharing/", username=other.name)
    for plays in (3, 4, 5):
        save(owner, id, toml.replace("plays = 1", f"plays = {plays}"))
    session = owner.api.post(f"/studies/{id}/sessions", json={"version": 3}).json()["id"]
    save(other, id, toml.replace('"3.00"', '"4.00"'))
    history = words(owner.http.get(f"{page}versions/"))
    runs = re.findall(r"(Versions? \d(?: to \d)?) (?:Latest )?(\w+),", history)
    assert runs == [
        ("Version 5", "other"),
        ("Version 4", "owner"),
        ("Versions 2 to 3", "owner"),
        ("Version 1", "owner"),
    ]
    assert f"Changed parts[1].plays Opened from version 3: Session {session}" in history
    changes = words(owner.http.get(f"{page}versions/compare/?from=2&to=4"))
    assert re.findall(r"(?:Added|Removed): \w+ = \d", changes) == [
        "Removed: plays = 3",
        "Added: plays = 5",
    ]
    for wrong in ("0", "6", "x", "9" * 30):
        seen = owner.http.get(f"{page}versions/compare/?from={wrong}", follow_redirects=True)
        assert "Give two versions from 1 to 5" in words(seen)

    post(owner.http, f"{page}versions/1/restore/", after=4)
    assert "Nothing was restored" in words(owner.http.get(f"{page}versions/1/restore/"))
    post(owner.http, f"{page}versions/1/restore/", after=5)
    assert [owner.get(f"/studies/{id}")[key] for key in ("version", "toml")] == [6, toml]

    copy = post(other.http, f"{page}copy/", name='a "copy"').headers["location"].split("/")[3]
    renamed = toml.replace('"history"', r'"a \"copy\""').encode()
    assert downloaded(other, copy) == downloaded(owner, id) | {"study.toml": renamed}
    assert owner.api.get(f"/studies/{copy}").status_code == 404


async def test_sharing_gives_nobody_ids_or_pay_of_anothers_session(owner, other):
    id = stored(owner, study("joint"))
    page = f"/console/studies/{id}/"
    post(owner.http, f"{page}sharing/", username=other.name)
    assert post(other.http, f"{page}sharing/", revoke=other.name).status_code == 404
    assert post(other.http, f"{page}archive/", archived="true").status_code == 404
    for opener, watcher in ((owner, other), (other, owner)):
        opened = opener.api.post(f"/studies/{id}/sessions", json={"test": True}).json()
        await take_part(opened["join_url"], "OUTSIDE-ID")
        api, console = f"/sessions/{opened['id']}", f"/console/sessions/{opened['id']}/"
        [person] = watcher.get(f"{api}/participants")
        assert "OUTSIDE-ID" in opener.api.get(f"{api}/payments").text
        preview = watcher.get(f"{api}/payments")
        assert "OUTSIDE-ID" not in str(preview)
        for path in (page, console, f"{console}payments/", f"{console}payments/{person['id']}/"):
            seen = watcher.http.get(path)
            assert (seen.status_code, "OUTSIDE-ID" in seen.text) == (200, False), path
        assert watcher.api.get(f"{api}/export?identified=true").status_code == 422
        order = {"fingerprint": preview["fingerprint"]}
        assert watcher.api.post(f"{api}/payments/orders", json=order).status_code == 404
        assert watcher.api.delete(api).status_code == 404
    post(owner.http, f"{page}sharing/", revoke=other.name)
    assert other.http.get(f"{page}download/").status_code == 404
    assert page not in other.http.get(console).text
    assert other.get(api)["name"] == "joint"


async def test_a_later_wave_does_not_show_a_colleagues_ids(server, owner, other):
    id = stored(owner, study("wave one"))
    post(owner.http, f"/console/studies/{id}/sharing/", username=other.name)
    first = owner.api.post(f"/studies/{id}/sessions", json={}).json()
    await take_part(first["join_url"], "OUTSIDE-ID")
    await until(lambda: state_of(server, first["id"]) == "ended")
    save(other, id, study("wave two", more='[wave]\nafter = "wave one"'))
    for opener in (owner, other):
        later = opener.api.post(f"/studies/{id}/sessions", json={}).json()["id"]
        seen = opener.http.get(f"/console/sessions/{later}/recruit/")
        assert (seen.status_code, "OUTSIDE-ID" in seen.text) == (200, opener is owner)


def test_taking_a_share_back_empties_their_room(server, owner, other):
    id = stored(owner, lab_study(players="human = 1, cooperator = 3"))
    session = owner.api.post(f"/studies/{id}/sessions", json={}).json()["id"]
    post(owner.http, f"/console/studies/{id}/sharing/", username=other.name)
    server.public = server.url
    post(other.http, Lab(server, other.http, 1).room, action="put", session=session)
    rooms = "SELECT COUNT(*) FROM lab_room WHERE session_id = ?"
    assert server.sql(rooms, session) == [(1,)]
    post(owner.http, f"/console/studies/{id}/sharing/", revoke=other.name)
    assert server.sql(rooms, session) == [(0,)]


async def test_a_folder_is_uploaded_and_its_pages_pass_an_audit(browser, server, owner, tmp_path):
    toml = study("Trust among strangers").replace("consent.md", "en/consent.md")
    files = {"trust.toml": toml, "en/consent.md": "Yes?", "de/consent.md": "Ja?", ".git/HEAD": "x"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    page = await visit(browser, server, "/console/studies/upload/")
    await audit(page, "study-upload")
    await page.get_by_label("Folder").set_input_files(tmp_path)
    await page.get_by_role("button", name="Upload the folder").dblclick()
    await page.wait_for_url("**/edit/")
    id = page.url.split("/")[-3]
    await page.get_by_role("link", name="Share", exact=True).click()
    await page.get_by_label("Username").fill(owner.name)
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("button", name="Take back from owner")).to_be_visible()
    await audit(page, "study-sharing")
    assert owner.get(f"/studies/{id}")["files"] == ["de/consent.md", "en/consent.md"]

    save(owner, id, toml.replace("plays = 1", "plays = 3"))
    save(owner, id, toml.replace("plays = 1", "plays = 2").replace("3.00", "4.50"))
    owner.api.post(f"/studies/{id}/sessions", json={"test": True})
    await page.get_by_role("link", name="Versions").click()
    await audit(page, "study-versions")
    await page.get_by_role("link", name="Restore version 1").click()
    await audit(page, "study-restore")
    await page.get_by_role("button", name="Restore").dblclick()
    await expect(page.get_by_text("Version 1 is restored, as version 4.")).to_be_visible()
    await page.goto(f"{server.url}/console/studies/?search=strangers")
    await expect(page.get_by_role("row")).to_have_count(2)
    await audit(page, "studies")
