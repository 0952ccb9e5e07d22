from tests.support.browser import browser, page, tab  # noqa: F401
from tests.support.installing import boxes, install  # noqa: F401
