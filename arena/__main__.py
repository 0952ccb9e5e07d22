"""Starts the `arena` command. `python -m arena` does the same."""

import sys

from arena.name_clashes import describe_name_clash


def main() -> None:
    if clash := describe_name_clash():
        print(f"error: {clash}", file=sys.stderr)
        sys.exit(2)
    from arena import cli

    cli.main()


if __name__ == "__main__":
    main()
