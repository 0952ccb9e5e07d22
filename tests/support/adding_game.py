"""A game that is a program. For three rounds every seat adds a number to its score.

The setting `flaw` makes it misbehave, mostly in its second round.
"""

import os
import sys
import time

settings, matches, ballast = {}, 0, None


def misbehave(flaw):
    print("the flaw is", flaw, file=sys.stderr)
    if flaw == "crash":
        sys.exit(3)
    if flaw == "hang":
        time.sleep(1000)
    while flaw == "flood":
        print("show", "x" * 1000)
    if flaw.startswith("say "):
        print(flaw.removeprefix("say "))


def read_answer(seat, seats, flaw):
    lines = [input()]
    while len(lines) < int(settings["lines"]) or (flaw == "go" and lines[-1][-2:] != "go"):
        lines.append(input())
    assert all(line.startswith(f"answer {seat} ") for line in lines)
    texts = [line.split(" ", 2)[2] for line in lines]
    print("show", seat, "said", texts)
    for other in range(seats if flaw == "echo" else 0):
        print("send", other, texts[0] * 30)
    if texts[0] == "hang":
        time.sleep(1000)
    if texts[0] == "9":
        print("illegal", seat, "nine is too much.")
    return sum(int(text) for text in texts if text != "go")


def play(seats, luck, map_path, flaw):
    scores = [0] * seats
    for round in range(10**9 if flaw == "endless" else 3):
        if round == 1 and flaw != "none":
            misbehave(flaw)
        if map_path != "-":
            with open(map_path) as file:
                print("show map", map_path, file.read().strip())
        for seat in range(seats):
            noise = {"clock": int(time.time()), "memory": matches}.get(flaw, luck % (997 + seat))
            print("send", seat, f"round {round}  secret {seat} {noise} ")
            for option in settings["listed"].split():
                print("option", seat, option)
        print("ask", *sorted([*range(seats)] * int(settings["lines"])), flush=True)
        scores = [score + read_answer(seat, seats, flaw) for seat, score in enumerate(scores)]
    for seat, score in enumerate(scores):
        assert score < 13 or flaw != "unlucky"
        print("send", seat, "over")
        print("score", seat, score)
    print("end", flush=True)


while line := sys.stdin.readline():
    word, *words = line.removesuffix("\n").split(" ", 2 if line.startswith("set") else 3)
    if word == "set":
        settings[words[0]] = words[1]
        continue
    if settings["mark"] and os.path.isdir(settings["mark"]):
        open(f"{settings['mark']}/{os.getpid()}", "w").close()
    ballast = ballast or b"x" * (int(settings["megabytes"]) << 20)
    play(int(words[0]), int(words[1]), words[2], settings["flaw"])
    matches += 1
    if settings["flaw"] == "once":
        break
