from dataclasses import replace

import pytest

import engine.match
from engine import Option, Question, State
from engine.catalog import find_game, game_ids
from engine.conformance import Violation, check
from engine.conformance.__main__ import main
from engine.conformance.metadata import boards
from tests.support.boxes import GAME, HIDE, BoxesState, variant


@pytest.mark.slow
@pytest.mark.parametrize("game", game_ids())
def test_every_installed_game_conforms(game):
    assert check(find_game(game), matches=2) is None


def has_secrets(game):
    return find_game(game).state.disguise is not State.disguise


@pytest.mark.parametrize("game", [game for game in game_ids() if has_secrets(game)])
def test_an_installed_game_with_secrets_fails_once_it_shows_them(game):
    class Shows(find_game(game).state):
        def view(self, seat):
            return super().view(None)

    with pytest.raises(Violation, match="A seat learns only what it may know"):
        check(replace(find_game(game), state=Shows))


def test_the_boards_tried_have_every_seat_count_and_every_option_at_its_extremes():
    options = (
        Option("turns", 4, "", range(2, 7)),
        Option("loud", False, ""),
        Option("lid", "flat", "", ("flat", "round")),
    )
    assert [board.name for board in boards(replace(GAME, seats=range(2, 4), options=options))] == [
        "boxes",
        "boxes:seats=3",
        "boxes:turns=2",
        "boxes:turns=6",
        "boxes:loud=true",
        "boxes:lid=round",
        "boxes:lid=round,loud=true,turns=6",
        "boxes:seats=3,lid=round,loud=true,turns=6",
    ]


def test_a_violation_says_on_which_board_and_at_which_step():
    class AsksNothingLate(BoxesState):
        def ask(self):
            return [Question(0, ())] if (self.turn, self.phase) == (5, HIDE) else super().ask()

    with pytest.raises(Violation, match=r"Where: board boxes:turns=6, seed \d+, step 15\."):
        check(variant(AsksNothingLate))


def test_the_kit_notices_a_match_that_takes_answers_beyond_the_options(monkeypatch):
    monkeypatch.setattr(engine.match, "check_choices", lambda question, choices: None)
    with pytest.raises(Violation, match="Nothing but a listed option"):
        check(GAME)


def test_a_game_that_depends_on_how_strings_hash_fails(install, capsys):
    (install(boxes="hashed:GAME") / "hashed.py").write_text(
        "from tests.support.boxes import Boxes, BoxesState, variant\n"
        "class Hashed(BoxesState):\n"
        "    def deal(self):\n"
        "        super().deal()\n"
        "        self.tell(Boxes.Event(extra=hash('box') % 2**32))\n"
        "GAME = variant(Hashed)\n"
    )
    assert main(["boxes"]) == 1
    assert "In another process the match goes differently" in capsys.readouterr().err


def test_a_game_that_prints_passes(install):
    (install(boxes="loud:GAME") / "loud.py").write_text(
        "from tests.support.boxes import BoxesState, variant\n"
        "print('Loading')\n"
        "class Loud(BoxesState):\n"
        "    def deal(self):\n"
        "        print('Dealing', end='')\n"
        "        super().deal()\n"
        "GAME = variant(Loud)\n"
    )
    assert main(["boxes"]) == 0


def test_the_command_points_at_the_line_of_the_game_that_raised(install, capsys):
    (install(boxes="divides:GAME") / "divides.py").write_text(
        "from tests.support.boxes import BoxesState, variant\n"
        "class Divides(BoxesState):\n"
        "    def finish(self):\n"
        "        1 / 0\n"
        "GAME = variant(Divides)\n"
    )
    assert main(["boxes"]) == 1
    assert "divides.py:4, in finish." in capsys.readouterr().err


def test_the_command_lists_the_boards_that_passed(boxes, capsys):
    assert main(["boxes"]) == 0
    assert "boxes keeps every rule on: boxes boxes:turns=2" in capsys.readouterr().out


def test_the_command_refuses_an_unknown_game(capsys):
    assert main(["chess"]) == 2
    assert 'There is no game "chess"' in capsys.readouterr().err
