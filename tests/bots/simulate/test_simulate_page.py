from tests.support.pages import run_examples


def test_the_examples_run():
    assert len(run_examples("simulate.md")["outcomes"]) == 3
