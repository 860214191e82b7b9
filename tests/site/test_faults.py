"""The short version of `python -m benchmarks faults`."""

from copy import copy
from dataclasses import replace

import pytest

from benchmarks.audit import audit
from benchmarks.fault_studies import ASK_SECONDS
from benchmarks.faults import play_through_faults
from benchmarks.outages import WAYS, Fault, plan_outages

OUTAGES = [
    [
        Fault("killed", "server-1", "", 0, 0.5),
        Fault("frozen", "worker-1", "", 0, 1),
        Fault("killed", "redis", "", 0.1, 0.5),
        Fault("locked", "database", "against all", 0.2, 0.5),
    ],
    [Fault("locked", "database", "against new entries", 0, ASK_SECONDS + 1)],
    [
        Fault("frozen", "server-2", "", 0, 1),
        Fault("killed", "worker-2", "", 0, 0.5),
        Fault("full", "database", "tables", 0.1, 1),
        Fault("failing", "recruiter", "with an error after paying", 0, 1),
    ],
    [Fault("killed", "database", "", 0.1, 0.4), Fault("killed", "worker-1", "", 0, 0.4)],
]


@pytest.fixture(scope="module")
async def played(tmp_path_factory):
    return await play_through_faults(tmp_path_factory.mktemp("faults"), OUTAGES)


def test_play_and_pay_survive_each_kind_of_fault(played):
    report, _ = played
    assert not report.problems, "\n".join(report.problems)
    assert report.faults.total() == sum(map(len, OUTAGES))
    assert len(report.acknowledged) == 4 and min(report.acknowledged.values()) >= 5


def test_the_audit_notices_what_is_lost_stranded_or_paid_twice(played):
    for evidence in played[1]:
        logs, [client, *others] = evidence.logs, evidence.clients
        last = [answer for answer in logs.answers if answer.source == "human"][-1]
        rest = [answer for answer in logs.answers if answer is not last]
        stranded = copy(client)
        stranded.outcome = None
        for complaint, change in [
            (("not stored", "Not matched"), {"logs": replace(logs, answers=rest)}),
            (("more often", "Not matched"), {"logs": replace(logs, answers=[*rest, last, last])}),
            (["timeout"], {"logs": replace(logs, answers=[replace(last, source="timeout")])}),
            (["ended as None"], {"clients": [stranded, *others]}),
            (["did not finish"], {"societies": [(1, "", "")]}),
            (["the ledger has"], {"ledger": evidence.ledger[1:]}),
            (["booked as paid"], {"paid": evidence.paid[1:]}),
            (["received"], {"received": {who: 2 * x for who, x in evidence.received.items()}}),
            (["received"], {"received": dict.fromkeys(evidence.received, 0)}),
        ]:
            found = "\n".join(audit(replace(evidence, **change)))
            assert any(words in found for words in complaint), (evidence.study.name, complaint)


@pytest.mark.parametrize("database", WAYS)
def test_a_long_plan_has_every_fault_and_none_twice_in_an_outage(database):
    outages = plan_outages(250, 1, ASK_SECONDS, database)
    faults = [fault for outage in outages for fault in outage]
    ways = {(kind, *way) for kind, ways in WAYS[database].items() for way in ways}
    assert len(faults) == 250 and {(f.kind, f.member, f.how) for f in faults} == ways
    assert {fault.kind for fault in faults if fault.down > ASK_SECONDS} == WAYS[database].keys()
    assert all(len({fault.member for fault in outage}) == len(outage) for outage in outages)
