from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        turn.note("any")
        return turn.random_answer()

Mine.run()
