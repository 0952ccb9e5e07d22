from tests.support.command import arena


def test_a_bot_that_was_left_out_is_shown_with_its_authors_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/alice.py").write_text("import helper")
    bots = "--bot", "mine/alice.py", "--bot", "a=random", "--bot", "b=random"
    arena("run", "--game", "abcs", *bots, "--matches", 2, "--workers", 1)
    shown = arena("faults").stdout
    assert 'File "mine/alice.py", line 1' in shown
    assert "a one-file bot has no other files" in shown
    assert "check --game abcs mine/alice.py" in shown
