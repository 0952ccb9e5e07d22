"""The command `arena verify`."""

from arena.cli import options
from arena.cli.console import counted, harmless
from engine.errors import Failure

_MOST_SHOWN = 20


def verify(folder: options.Folder = options.RESULTS) -> None:
    """Play every stored match again from its answers, with no bots, and confirm its result.

    It exits with status 1 if any differs.

    Example: arena verify results
    """
    from arena.inquiry.audit import audit
    from arena.store.reader import read

    checked = wrong = 0
    with read(folder) as store:
        for match, problem in audit(store):
            checked += 1
            if problem:
                wrong += 1
                if wrong <= _MOST_SHOWN:
                    print(harmless(f"{match}: {problem}."))
        stored = store.count_all()
    if wrong or stored != checked:
        raise Failure(
            f"{wrong + max(stored - checked, 0):,} of {counted(stored, 'match', 'matches')} "
            f'could not be confirmed. "{folder}" has been damaged or altered.'
        )
    print(f"Confirmed {counted(checked, 'match', 'matches')}: each plays out to its stored result.")
