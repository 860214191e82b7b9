"""The short version of `python -m benchmarks faults`."""

from benchmarks.cluster import MEMBERS
from benchmarks.faults import ASK_SECONDS, play_through_faults
from benchmarks.outages import plan_outages

FAULTS, SEED = 6, 1


async def test_play_survives_the_death_of_each_server_worker_and_service(tmp_path):
    outages = plan_outages(FAULTS, SEED, ASK_SECONDS)
    faults = [fault for outage in outages for fault in outage]
    assert sorted(fault.member for fault in faults) == sorted(MEMBERS)
    assert max(fault.down for fault in faults) > ASK_SECONDS
    assert max(map(len, outages)) > 1

    report = await play_through_faults(tmp_path, FAULTS, people=12, seed=SEED)
    assert not report.problems, "\n".join(report.problems)
    assert report.acknowledged > 12 * FAULTS
