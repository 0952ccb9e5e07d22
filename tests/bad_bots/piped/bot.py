"""Speaks `lines`. It makes the mistake that its parameter names, by default only in seat 0."""

import os
import sys
import time

MISTAKE = os.environ.get("ARENA_PARAM_MISTAKE", "")
BAD_SEATS = os.environ.get("ARENA_PARAM_SEATS", "0")
BUFFERED = open(1, "w", closefd=False)  # noqa: SIM115
PRINTED = {
    "debug": b"thinking about it\n0\n",
    "chatter": b"0\nthat was easy\n",
    "binary": b"\xff\xfe\x00\x01\n",
    "no_break": b"0",
    "negative": b"-1\n",
    "too_high": b"1000\n",
    "secret": f"my key is {os.environ.get('KEY')}\n".encode(),
    "comments": b"# thinking\r\n\r\n0 # the first\r\n",
}


def misbehave():
    if MISTAKE in PRINTED:
        os.write(1, PRINTED[MISTAKE])
    while MISTAKE == "endless_line":
        os.write(1, b"0" * 65536)
    while MISTAKE == "endless_lines":
        os.write(1, b"#\n" * 32768)
    while MISTAKE == "long_lines":
        os.write(1, b"#" * 500_000 + b"\n")
    if MISTAKE == "no_flush":
        BUFFERED.write("0\n")
    if MISTAKE == "stop_reading":
        os.write(1, b"0\n")
        time.sleep(100)
    if MISTAKE == "one_answer":
        os.write(1, b"0\n")
        sys.exit()


time.sleep(float(os.environ.get("ARENA_PARAM_LOADING", 0)))
for line in sys.stdin:
    if MISTAKE == "echo":
        print(line, end="", file=sys.stderr)
    match line.split():
        case ["match", _, seat, *_]:
            is_bad = seat in BAD_SEATS and MISTAKE not in ("", "echo")
        case ["choose", *_] if is_bad:
            misbehave()
        case ["choose", count, picks, _, seed]:
            print(*((int(seed) + pick) % int(count) for pick in range(int(picks))))
