"""A random bot that is sent everything, unlike the built-in one."""

from bots import Bot


class Reader(Bot):
    def decide(self, turn):
        return turn.random_answer()


if __name__ == "__main__":
    Reader.run()
