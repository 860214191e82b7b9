"""A database that is up, and takes no answers. `test_faults.py` has it locked."""

import asyncio
import time

from benchmarks.cluster import REFUSAL, TRIGGER
from tests.support.people import reach, study, until
from tests.support.server import Torbel
from torbel.client import join

ROUND = 'game = "public_goods"\ngroup_size = 2\nrounds = 1\nseconds = 600'
LOCK_AND_LOOK = """
from torbel.infra.locks import exclusive_transaction
from torbel.storage.database import query
held = "SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
with exclusive_transaction("beat"):
    assert query(held) == [(1,)]
    query("ROLLBACK")
    assert query(held) == [(0,)]
"""
DEADLOCK_ONCE = """
    CREATE SEQUENCE tries;
    CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF;
        RETURN NULL;
    END $$;
    CREATE TRIGGER lose BEFORE UPDATE ON live_session EXECUTE FUNCTION lose()"""


async def test_a_full_disk_stops_the_clock_and_gets_a_sentence(tmp_path, migrated_postgresql):
    with Torbel(tmp_path, **migrated_postgresql()) as torbel:
        _, link = torbel.open(toml := study("human = 1, cooperator = 1", ROUND))
        torbel.sql(REFUSAL)
        torbel.sql(";".join(map(TRIGGER.format, ["live_entry", "live_session"])))
        async with join(f"{link}?id=ann") as me:
            ask = await reach(me, "contribution")
            torbel.sql("SELECT setval('full_disk', 1)")
            answering = asyncio.create_task(me.answer(ask, 1))
            stale = "SELECT 1 FROM live_session WHERE heartbeat < ?"
            await until(lambda: "disk is full" in torbel.log)
            refused = torbel.command("open", torbel.study(toml))
            await until(lambda: torbel.sql(stale, time.time() - 1.5))
            assert not answering.done()
            torbel.sql("SELECT setval('full_disk', 0)")
            await answering
    assert refused.returncode and refused.stderr.endswith("disk is full. Try again.\n")
    assert "Traceback" not in torbel.log + refused.stderr


def test_the_heartbeats_lock_cannot_outlast_its_transaction(tmp_path, migrated_postgresql):
    done = Torbel(tmp_path, **migrated_postgresql()).command("shell", "-c", LOCK_AND_LOOK)
    assert done.returncode == 0, done.stderr


def test_a_server_starts_though_its_first_heartbeat_loses_a_deadlock(tmp_path, migrated_postgresql):
    torbel = Torbel(tmp_path, **migrated_postgresql())
    torbel.sql(DEADLOCK_ONCE)
    with torbel:
        assert torbel.sql("SELECT last_value > 1 FROM tries") == [(True,)]
