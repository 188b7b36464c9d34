from tests.engine.driving import Driver, step
from wfq.engine import parity, playback, rules
from wfq.model.events import Admitted, TimerFired
from wfq.model.history import entry_of


def test_a_run_that_was_broken_off_is_the_same_under_its_own_definition():
    driver, admitted = Driver(step("a"), start=False), Admitted("r")
    plan, run = driver.plan, driver.run
    history = [entry_of(run, admitted, driver.feed(admitted), driver.now)]
    change = rules.break_off(plan, run, "a fault", 2000)
    history.append(entry_of(run, TimerFired("r", "any"), change, 2000))
    change.apply_to(run)

    assert parity.compare(plan, run, playback.play(plan, plan, run, history), ()) == []
