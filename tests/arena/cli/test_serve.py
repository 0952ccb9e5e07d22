import logging

from grpc._cython.cygrpc import ExecuteBatchError

from arena.cli.serve import _service_log


def test_a_caller_who_leaves_as_its_call_ends_is_not_logged_as_an_error(capsys):
    # The moment is too short for a test to hit, so this logs what gRPC logs then.
    of_grpc = logging.getLogger(ExecuteBatchError.__module__)
    with _service_log():
        of_grpc.error("The caller left.", exc_info=ExecuteBatchError('Failed "execute_batch"'))
        of_grpc.error("The servicer failed.", exc_info=KeyError("board"))
    log = capsys.readouterr().err
    assert "The caller left." not in log
    assert "The servicer failed.\n    KeyError: 'board'" in log
