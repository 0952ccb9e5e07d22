from tests.support.installing import boxes, install  # noqa: F401
