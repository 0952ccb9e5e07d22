"""gRPC has one poller for a whole process, but the service and each ladder have an event loop."""

import logging

import grpc


def share_between_loops() -> None:
    """Lets one loop stop its servers and close while another loop goes on."""
    # Otherwise gRPC closes the poller's socket when the last server is freed, even if another
    # loop is about to read it.
    grpc.aio.init_grpc_aio()
    logging.getLogger("asyncio").addFilter(_is_not_a_late_event)


def _is_not_a_late_event(record: logging.LogRecord) -> bool:
    """An event of a stopped server may come after its loop has closed. Nothing waits for it."""
    error = record.exc_info[1] if record.exc_info else None
    is_from_the_poller = "PollerCompletionQueue" in record.getMessage()
    return not (is_from_the_poller and str(error) == "Event loop is closed")
