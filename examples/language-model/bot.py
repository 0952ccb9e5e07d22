"""Plays any game by asking a language model. docs/language-models.md says how to run it."""

import asyncio
import json
import os
import re
import ssl
import sys
from collections import Counter
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from bots import Bot, Turn, param

MODEL = param("model", "")
EVENTS = param("events", 20)
BASE_URL = os.environ.get("OPENAI_BASE_URL", "")
API_KEY = os.environ.get("OPENAI_API_KEY", "")

SHARE_OF_TIME = 0.8  # The rest of the time limit is a margin, so that the answer is never late.
MAX_SECONDS = 300
MAX_REPLY_BYTES = 1 << 20
INSTRUCTIONS = (
    "Play to win. Give your reason in one sentence. Then end with a line that has only the word "
    "ANSWER and your numbers, such as:\nANSWER: 2"
)
TLS = ssl.create_default_context()


class LanguageModel(Bot):
    @classmethod
    def load(cls) -> None:
        if not (MODEL and BASE_URL.startswith(("http://", "https://"))):
            sys.exit("It needs a URL and a model: --env llm.OPENAI_BASE_URL --param llm.model=...")

    async def decide(self, turn: Turn) -> object:
        seconds = min(SHARE_OF_TIME * turn.time_limit, MAX_SECONDS)
        try:
            asking = asyncio.to_thread(ask_model, turn, seconds)
            reason, choices = parse(await asyncio.wait_for(asking, seconds), turn)
        except (OSError, HTTPException, ValueError) as error:
            problem = f"Played at random: {str(error) or 'the reply was late'}"
            print(problem)
            turn.note(problem)
            return turn.random_answer()
        turn.note(reason)
        return choices


def ask_model(turn: Turn, seconds: float) -> str:
    """Calls the endpoint, and returns the model's reply."""
    messages = [
        {"role": "system", "content": f"{turn.seat.rules()}\n\n{INSTRUCTIONS}"},
        {"role": "user", "content": turn.text(EVENTS)},
    ]
    body = json.dumps({"model": MODEL, "messages": messages}).encode()
    url = f"{BASE_URL.rstrip('/')}/chat/completions"
    request = Request(url, body, {"Content-Type": "application/json"})
    if API_KEY:
        request.add_unredirected_header("Authorization", f"Bearer {API_KEY}")
    try:
        with urlopen(request, timeout=seconds, context=TLS) as response:
            reply = json.loads(response.read(MAX_REPLY_BYTES))
    except HTTPError as error:
        if error.code in (401, 403, 404):  # Every call would fail, so random play would be rated.
            raise RuntimeError(f"{error}. Check the key, the URL and the model's name.") from None
        raise
    match reply:
        case {"choices": [{"message": {"content": str(text)}}, *_]}:
            return text
    raise ValueError("the reply has no text")


def parse(reply: str, turn: Turn) -> tuple[str, list[int]]:
    """Splits a reply into its reason and its choices. Raises ValueError unless they are legal."""
    *reason, answer = re.split(r"(?i)\banswer\b", reply)
    line = answer.lstrip(":*` \n").partition("\n")[0]
    choices = [int(number) for number in re.findall(r"-?\d+", line)]
    allowed = Counter(dict(enumerate(turn.limits)))
    if len(choices) != turn.picks or not Counter(choices) <= allowed:
        raise ValueError(f"there is no legal answer in {reply[-100:]!r}")
    return "answer".join(reason).strip("*# \n"), choices


if __name__ == "__main__":
    LanguageModel.run()
