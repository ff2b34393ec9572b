from tests.support.waiting import eventually
from workers.queue.duties import Duty


def test_a_duty_goes_on_after_failures_and_logs_the_same_one_once(caplog):
    turns = []

    def beat():
        turns.append("beat")
        if len(turns) <= 3:
            raise RuntimeError("unforeseen")

    with Duty("heartbeat", 0.001, beat):
        eventually(lambda: len(turns) > 4, every=0.005)
    assert caplog.messages == ["The heartbeat thread failed, and tries again."]
    assert "RuntimeError: unforeseen" in caplog.text


def test_a_duty_can_be_woken_and_can_take_a_last_turn():
    turns = []
    with Duty("webhook", 3600, lambda: turns.append("turn"), last_turn=True) as duty:
        eventually(lambda: turns, every=0.005)
        duty.wake()
        eventually(lambda: len(turns) == 2, every=0.005)
    assert len(turns) == 3
