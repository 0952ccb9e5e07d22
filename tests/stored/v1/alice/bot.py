from bots import Bot, param


class Alice(Bot):
    def decide(self, turn):
        return turn.random_answer() if turn.seed % param("every", 1) else 10_000


Alice.run()
