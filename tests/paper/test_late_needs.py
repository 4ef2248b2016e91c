"""Fetched code may need a compiler that nothing in the project's folder told of."""

from dataclasses import replace

import pytest

from engine.compat.planner import plan
from engine.compat.project.wishes import NVCC
from engine.model.events import Job
from engine.model.project import Need, Project
from engine.model.workload import Target, Workload
from engine.setup import loop
from engine.setup.order import Order
from engine.setup.proposal import STEPS, Proposal
from engine.setup.step import LateNeed, PreparedStep
from tests.support.machines import UBUNTU, machine


@pytest.mark.parametrize(("helps", "status"), [(True, "done"), (False, "failed")])
def test_setup_asks_once_more_with_a_plan_that_has_it(home, monkeypatch, helps, status):
    computer, asked = machine(UBUNTU, "GeForce RTX 3060", "560.94"), []

    def proposed(order, _machine, planned, _job):
        def perform(_journal, _job):
            if not (helps and planned.stack.toolkit):
                late = LateNeed("ops needs a compiler.")
                late.project = replace(order.workload.project, needs=(Need(NVCC, "", "record", 0),))
                raise late

        return Proposal(order, planned, (PreparedStep("libraries", perform=perform),))

    unproved = replace(STEPS["libraries"], prove=lambda *_any: ())
    monkeypatch.setattr(loop, "first_proposal", proposed)
    monkeypatch.setattr(loop, "plan_for", lambda order, *_any: plan(computer, order.workload))
    monkeypatch.setattr(loop, "kind_for", lambda *_any: unproved)
    monkeypatch.setattr(loop, "_surveyed_again", lambda *_any: computer)
    workload = Workload(Target("project"), directory=home, project=Project("paper", "pytorch"))
    first = plan(computer, workload)
    outcome = loop.run(Order(workload), computer, first, Job(), lambda p: not asked.append(p))
    assert outcome.status == status
    assert [each.replanned for each in asked] == [(), ("ops needs a compiler.",)]
