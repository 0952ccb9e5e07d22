"""The command `arena report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from arena.cli import options, rating_options
from arena.cli.console import show
from arena.config.layout import SITE


def report(
    folder: options.Folder = options.RESULTS,
    site: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where to write it.  [default: DIR/site]")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The front page's heading.")] = None,
    anchor: rating_options.Anchor = None,
) -> None:
    """Write the leaderboards and a sample of replays as a static web site.

    It prints the path of the front page. The site works from disk or from any host.

    Example: arena report results --site public
    """
    from arena.report.site.results_site import write_site
    from arena.store.reader import read

    with read(folder) as store:
        fixed = rating_options.parse_anchor(anchor, store.keys_and_names())
        front_page = write_site(store, site or folder / SITE, title=title, anchor=fixed)
    show(str(front_page))
