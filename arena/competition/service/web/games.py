"""The page of rules for each game of the competition, and its starters as zip files."""

import asyncio
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.competition.ladder.context import ServiceContext
from arena.competition.rules.rounds import Round
from arena.competition.service.starters import titles
from arena.competition.service.web.rendering import PUBLIC, page
from arena.devtools import scaffold
from engine.game import Board, Game, format_option
from engine.program.game import ProgramGame
from engine.rules_text import read_rules


def boards_by_game(rounds: Sequence[Round]) -> dict[str, list[Board]]:
    games: dict[str, list[Board]] = {}
    for board in dict.fromkeys(board for round in rounds for board in round.config.boards):
        games.setdefault(board.game.id, []).append(board)
    return games


class GamePages:
    def __init__(self, service: ServiceContext) -> None:
        self._service = service

    def routes(self) -> list[Route]:
        return [
            Route("/games/{game}", self._rules),
            Route("/starters/{game}/{language}.zip", self._starter),
        ]

    async def _rules(self, request: Request) -> Response:
        boards = self._boards(request)
        game = boards[0].game
        values = {
            "game": game,
            "boards": boards,
            "rules": read_rules(game),
            "is_program": isinstance(game, ProgramGame),
            "messages": _messages(game),
            "languages": titles(self._service.starters),
            "python": self._service.python,
            "may_fetch": self._service.config.hosting.may_fetch,
            "format_option": format_option,
        }
        return page(request, "rules.html", values)

    async def _starter(self, request: Request) -> Response:
        board, language = self._boards(request)[0], request.path_params["language"]
        if (protocol := self._service.starters.get(language)) is None:
            raise HTTPException(404, "This competition has no starter in that language.")
        packed = await asyncio.to_thread(_zipped_starter, board, language, protocol)
        attachment = {"Content-Disposition": f'attachment; filename="{language}-bot.zip"'}
        return Response(packed, headers=PUBLIC | attachment, media_type="application/zip")

    def _boards(self, request: Request) -> list[Board]:
        if boards := boards_by_game(self._service.rounds).get(request.path_params["game"]):
            return boards
        raise HTTPException(404, "This competition has no such game.")


def _messages(game: Game) -> str:
    file = game.types.DESCRIPTOR.file
    return scaffold.proto_sources([file])[file.name].decode()


@cache
def _zipped_starter(board: Board, language: str, protocol: str) -> bytes:
    name = f"{language}-bot"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        scaffold.write(folder, language, board.game, protocol)
        return Path(shutil.make_archive(str(folder), "zip", scratch, name)).read_bytes()
