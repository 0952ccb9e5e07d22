"""The organiser's operations on finals and on the bracket."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from arena.competition.finals import bracket, duration, play, publish
from arena.competition.finals.folders import attempt_folder
from arena.competition.finals.scoreboard import Scoreboard
from arena.competition.finals.scoring import score_attempt
from arena.competition.ledger import Ledger
from arena.competition.organiser.base import BaseOrganiser, last_closed
from arena.competition.registry import finals, log, served_file
from arena.competition.registry.records import FinalKind, Flaw
from arena.competition.registry.registry import MetadataKey
from arena.competition.rules.finals import PublishedFinal, final_terms
from arena.competition.rules.rounds import Round, find_round
from arena.store.draws import Draw
from arena.store.settings import SettingsMismatch
from arena.store.writer import archive_folder, write
from arena.tournament.play import TournamentOutcome, play_tournament
from arena.tournament.reveal import reveal
from arena.tournament.run import ProgressListener
from engine.errors import BadInput
from leaderboards.output.words import counted
from leaderboards.rating.standings import Standings

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FinalReport:
    round: Round
    played: Sequence[play.PlayedAttempt]
    """It is empty if the final was published already, and no entry has changed."""
    standings: Standings
    doubt: str | None
    folder: Path


class FinalOperations(BaseOrganiser):
    def play_final(
        self,
        round_name: str | None,
        progress: ProgressListener,
        *,
        rehearsal: bool = False,
        fresh: bool = False,
        matches: int | None = None,
        mended: Sequence[Flaw] = tuple(Flaw),
        file: Path | None = None,
    ) -> FinalReport:
        """Plays what is missing of a round's final. A real one makes `file` the served file."""
        with self._only_one_final():
            self.publish()
            ledger, played = Ledger.of(self.registry, self.config), []
            round = _meant(ledger, round_name, rehearsal)
            if (still_open := ledger.open_reason(round)) and not rehearsal:
                raise BadInput(f"{still_open} Wait, or add --now for a rehearsal.")
            if file and not rehearsal:
                served_file.save_copy(self.registry, file)
            for wanted in play.missing_attempts(
                ledger, round, rehearsal=rehearsal, fresh=fresh, mended=mended, total=matches
            ):
                attempt = play.begin(ledger, round, wanted, fresh=fresh)
                played.append(play.play_attempt(ledger, round, attempt, progress))
                if rehearsed := self._finish(round, played[-1]):
                    doubt = "This was a rehearsal. Only you see it, and it gives no points."
                    return FinalReport(round, played, rehearsed, doubt, played[-1].plan.config.out)
            self.publish()
        scoreboard = self.scoreboard()
        self._draw_again_if_hidden(progress)
        final = scoreboard.ledger.final(round)
        if not played and final and (matches or final.real.terms != final_terms(round)):
            logger.info("The final is published. To play it again with new settings, add --fresh.")
        standings = scoreboard.standings(round)
        return FinalReport(round, played, standings, scoreboard.doubt(round), round.final_folder)

    def estimate_final(
        self,
        round_name: str | None,
        *,
        rehearsal: bool = False,
        fresh: bool = False,
        matches: int | None = None,
    ) -> list[str]:
        """Says how long `play_final` would take with today's entries. It stores nothing."""
        ledger, lines = Ledger.of(self.registry, self.config), list[str]()
        is_coming = not fresh and not any(play.is_due(ledger, each) for each in ledger.rounds)
        round = _meant(ledger, round_name, rehearsal or is_coming)
        if not ledger.has_opponents(round):
            raise BadInput(f"Too few bots are entered for a final of {round}. See: arena team list")
        workers, kept = self.config.workers, 0
        if round.number < len(ledger.rounds) and not rehearsal:
            workers, kept = duration.split_workers(self.config)
        for wanted in play.missing_attempts(
            ledger, round, rehearsal=rehearsal, fresh=fresh, mended=tuple(Flaw), total=matches
        ):
            attempt = wanted if fresh else play.resumed(ledger, round, wanted) or wanted
            estimate = duration.estimate(ledger, round, attempt)
            lines += estimate.lines(workers, self.config.ray_address)
        if lines and kept:
            lines.append(f"The service keeps {counted(kept, 'more worker')} for the next ladder.")
        return lines or [f"Every entry has played in the final of {round} already."]

    def play_bracket(self, progress: ProgressListener, *, fresh: bool = False) -> TournamentOutcome:
        with self._only_one_final():
            scoreboard = self.scoreboard()
            ledger, plan = scoreboard.ledger, bracket.prepare_bracket(scoreboard)
            advice = "To draw it again, use: arena bracket --play --fresh"
            if fresh := fresh or bracket.needs_new_draw(ledger):
                with publish.hiding_bracket(ledger):
                    archive_folder(plan.config.out)
            elif bracket.is_out_of_date(ledger):
                raise BadInput(f"The final has changed since the bracket was drawn. {advice}")
            self.registry.set_metadata(MetadataKey.BRACKET, bracket.seeded_from(ledger))
            try:
                outcome = play_tournament(plan, progress)
            except SettingsMismatch as error:
                raise BadInput(f"{error} {advice}") from None
            with self._logged(f"Played the bracket{' with a new draw' if fresh else ''}."):
                return outcome

    def reveal(self, draws: Sequence[Draw], stages: str) -> None:
        """`stages` is "next", "all", or how many stages of the bracket are to be public."""
        ledger = self.ledger()
        if bracket.needs_new_draw(ledger):
            raise BadInput(
                "The final has changed since the bracket was drawn, so it is drawn again before "
                "anyone sees it. The service does that by itself, or use: arena bracket --play"
            )
        hiding = nullcontext() if stages in ("next", "all") else publish.hiding_bracket(ledger)
        try:
            with hiding, write(bracket.bracket_folder(ledger.rounds[-1])) as store:
                for draw in reveal(store, draws, stages):
                    public = "all" if draw.revealed is None else draw.revealed
                    log.record(self.registry, f"Set the bracket's revealed stages to {public}.")
        finally:
            self.publish()

    def copy_for_the_public(self, target: Path, round_name: str | None = None) -> Round:
        """Writes a round's final for anyone to read and verify. By default it is the last one."""
        self.publish()
        scoreboard = self.scoreboard()
        rounds = scoreboard.ledger.rounds
        wanted = [find_round(rounds, round_name)] if round_name else reversed(rounds)
        round = next((round for round in wanted if scoreboard.ledger.final(round)), None)
        if round is None:
            raise BadInput("That final has not been played, so there is nothing to publish yet.")
        publish.copy_for_the_public(scoreboard, round, target)
        with self._logged(f'Wrote the final of {round} for the public to "{target}".'):
            return round

    def _finish(self, round: Round, played: play.PlayedAttempt) -> Standings | None:
        """Stores an attempt as over, with its points. Returns the standings of a rehearsal."""
        attempt, error = played.attempt, played.outcome.game_error
        ledger, folder = Ledger.of(self.registry, self.config), attempt_folder(round, attempt)
        actions = [f"Played {play.describe(attempt, round)}."]
        if error:
            actions.append(play.describe_cancelled(folder))
            logger.error("%s", actions[-1])
            if played.outcome.has_stopped_boards:
                with self.registry.transaction():
                    log.record(self.registry, actions[-1])
                raise error  # Standings without that board would mislead.
        final = ledger.final(round) if attempt.joins else PublishedFinal(attempt, [])
        assert final is not None
        points = score_attempt(ledger, round, final, attempt)
        with self._logged(*actions):
            finals.finish(self.registry, attempt)
            if attempt.kind is not FinalKind.REHEARSAL:
                excluded = final.excluded(attempt, ledger.disqualified)
                finals.save_points(self.registry, attempt, excluded, points)
                return None
        standings = Scoreboard(ledger).complete(round, points)
        publish.write_final(folder, standings)
        return standings

    def _draw_again_if_hidden(self, progress: ProgressListener) -> None:
        scoreboard = self.scoreboard()
        if bracket.needs_new_draw(scoreboard.ledger) and bracket.is_bracket_due(scoreboard):
            logger.info("The final has changed, so the hidden bracket is drawn again.")
            self.play_bracket(progress)


def _meant(ledger: Ledger, name: str | None, rehearsal: bool) -> Round:
    """The round whose final is to be played."""
    if name:
        return find_round(ledger.rounds, name)
    due = (round for round in ledger.rounds if play.is_due(ledger, round))
    return ledger.current if rehearsal else next(due, last_closed(ledger))
