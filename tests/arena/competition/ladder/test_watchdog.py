from arena.competition.ladder.watchdog import MAX_SECONDS_WITHOUT_PROGRESS, Watchdog


class FakeTime:
    seconds = 0.0

    def __call__(self):
        return self.seconds


def test_a_ladder_with_work_that_plays_nothing_is_unhealthy_and_says_why_once(caplog):
    watchdog = Watchdog(now := FakeTime())
    watchdog.expect("no worker is running")
    now.seconds = MAX_SECONDS_WITHOUT_PROGRESS - 1
    assert watchdog.check()
    now.seconds += 1
    assert [watchdog.check(), watchdog.check()] == [False, False]
    assert caplog.messages == ["The ladder has played nothing for 5 min: no worker is running."]
    watchdog.record_progress()
    assert watchdog.check()


def test_a_ladder_with_no_work_is_healthy_for_as_long_as_its_thread_says_so(caplog):
    watchdog = Watchdog(now := FakeTime())
    now.seconds = 10 * MAX_SECONDS_WITHOUT_PROGRESS
    watchdog.expect(None)
    assert watchdog.check()
    now.seconds *= 2
    assert not watchdog.check()
    assert "its thread is not responding" in caplog.text
