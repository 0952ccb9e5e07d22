"""Plays any game by asking a language model. docs/language-models.md says how to run it."""

import asyncio
import json
import os
import sys
from pathlib import Path

from answers import InvalidAnswer, parse
from provider import Outage, Provider, Reply

from bots import Bot, Turn, param

MODEL = param("model", "")
SETTINGS = {  # One that is below 0 is not sent, so the provider's default holds.
    "temperature": param("temperature", -1.0),
    "max_tokens": param("max_tokens", -1),
    "max_completion_tokens": param("max_completion_tokens", -1),
}
EVENTS = param("events", 20)
RETRIES = param("retries", 5)
ATTEMPTS = param("attempts", 3)
RANDOM_IF_INVALID = param("random_if_invalid", False)
INPUT_PRICE, OUTPUT_PRICE = param("input_price", 0.0), param("output_price", 0.0)
# This is no parameter, because a bot with other parameters is another version.
TRANSCRIPTS = os.environ.get("TRANSCRIPTS")

SHARE_OF_TIME = 0.8  # The rest of the time limit is a margin, so that the answer is never late.
FORFEIT: list[int] = []  # No decision allows an empty answer, so it is the fault `illegal`.
INSTRUCTIONS = (
    "Play to win. Give your reason in one sentence. Then end with a line that has only ANSWER "
    "and the numbers of your choices, in this form:\nANSWER: 0"
)


class LanguageModel(Bot):
    provider: Provider

    @classmethod
    def load(cls) -> None:
        key = os.environ.get("OPENAI_API_KEY")
        if not MODEL:
            sys.exit("It needs a model: --param llm.model=MODEL")
        if not (key or os.environ.get("OPENAI_BASE_URL")):
            sys.exit("It needs --env llm.OPENAI_API_KEY, --env llm.OPENAI_BASE_URL, or both.")
        if TRANSCRIPTS:
            if not Path(TRANSCRIPTS).is_absolute():
                sys.exit("TRANSCRIPTS must be the full path of a folder.")
            Path(TRANSCRIPTS).mkdir(parents=True, exist_ok=True)
        settings = {name: value for name, value in SETTINGS.items() if value >= 0}
        cls.provider = Provider(key or "none", RETRIES, {"model": MODEL, **settings})

    async def decide(self, turn: Turn) -> object:
        deadline = asyncio.get_running_loop().time() + SHARE_OF_TIME * turn.time_limit
        messages = [
            {"role": "system", "content": turn.seat.rules()},
            {"role": "user", "content": f"{turn.text(EVENTS)}\n\n{INSTRUCTIONS}"},
        ]
        try:
            return await self.converse(turn, messages, deadline)
        except Outage as outage:
            return turn.unavailable(outage)
        finally:
            if TRANSCRIPTS and any(message["role"] == "assistant" for message in messages):
                keep_transcript(Path(TRANSCRIPTS), turn, messages)

    async def converse(self, turn: Turn, messages: list[dict[str, str]], deadline: float) -> object:
        """Asks until the answer is valid, and adds all that is said to `messages`."""
        turn.count("invalid_answers", 0)
        problem = ""
        for _ in range(max(ATTEMPTS, 1)):
            if problem:
                messages.append({"role": "user", "content": f"{problem} {INSTRUCTIONS}"})
            reply = await self.provider.ask(messages, deadline)
            # Some providers refuse an empty message, and that would turn a forfeit into an outage.
            messages.append({"role": "assistant", "content": reply.text or "(no text)"})
            count_usage(turn, reply)
            try:
                if reply.is_cut_off:  # Even its last line may be only a part of the answer.
                    raise InvalidAnswer("Your reply was cut off at the limit of tokens.")
                reason, choices = parse(reply.text, turn)
            except InvalidAnswer as invalid:
                problem = str(invalid)
                turn.count("invalid_answers")
                print(f"The reply that ends with {reply.text[-80:]!r} is invalid: {problem}")
            else:
                turn.note(reason)
                return choices
        if not RANDOM_IF_INVALID:
            return FORFEIT
        turn.count("random_moves")
        turn.note("Played at random, after invalid answers.")
        return turn.random_answer()


def count_usage(turn: Turn, reply: Reply) -> None:
    """Prices are for a million tokens. Without them, the cost is what the provider reports."""
    if not reply.usage:
        turn.count("replies_without_usage")
        return
    read = reply.usage.get("prompt_tokens") or 0
    # Some providers count the tokens of thinking only in the total.
    total = reply.usage.get("total_tokens") or read + (reply.usage.get("completion_tokens") or 0)
    turn.count("tokens", total)
    turn.count("output_tokens", total - read)
    if INPUT_PRICE or OUTPUT_PRICE:
        turn.count("cost", (read * INPUT_PRICE + (total - read) * OUTPUT_PRICE) / 1e6)
    elif isinstance(cost := reply.usage.get("cost"), int | float):
        turn.count("cost", cost)


def keep_transcript(folder: Path, turn: Turn, messages: list[dict[str, str]]) -> None:
    """Each process has its own file. `arena export --decisions` has each decision's seed too."""
    facts = {"model": MODEL, "board": turn.seat.board, "seat": turn.seat.number}
    record = {**facts, "seed": str(turn.seed), "messages": messages}
    with open(folder / f"{os.getpid()}.jsonl", "a", encoding="utf-8") as file:
        print(json.dumps(record), file=file)


if __name__ == "__main__":
    LanguageModel.run()
