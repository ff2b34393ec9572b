from workers.runtime import threads


def test_a_thread_that_fails_is_logged_and_starts_again(caplog):
    calls = []

    def beat():
        calls.append("beat")
        if len(calls) == 1:
            raise RuntimeError("unforeseen")

    threads.start("heartbeat", beat).join()
    assert calls == ["beat", "beat"]
    assert "The heartbeat thread failed" in caplog.text
    assert "RuntimeError: unforeseen" in caplog.text
