import pytest

from arena.competition.organiser import Organiser
from arena.tournament.run import ProgressListener
from tests.support.course import ONE_ROUND, Course


def test_a_final_is_followed_from_before_its_first_match_until_it_is_published(tmp_path):
    course = Course(tmp_path, ONE_ROUND)
    organiser, seen = Organiser.open(course.file, None), []

    def look():
        (final,) = Organiser(course.registry).final_progress()
        return final.sentence, final.share

    class Interrupting(ProgressListener):
        def advance(self, matches):
            if look()[1]:
                seen.append(look())
                raise KeyboardInterrupt

    assert look() == ("Its final is still to come. Too few bots are entered.", None)
    course.enter("owls", "larks")
    assert "about to play" in look()[0]
    with pytest.raises(KeyboardInterrupt):
        organiser.play_final(None, Interrupting())
    ((sentence, share),) = seen
    assert f"is being played. It has {share * 8:.0f} of about 8 matches." in sentence
    assert "was interrupted" in look()[0]
    organiser.play_final(None, ProgressListener())
    assert look() == ("Its final is published.", None)
