"""The entry point. It decides what to run before importing anything that is slow to load."""

from __future__ import annotations

import sys


def main() -> None:
    arguments = sys.argv[1:]

    from mneia_cli import output

    sys.exit(output.guarded(lambda: _run(arguments), as_json="--json" in arguments))


def _run(arguments: list[str]) -> int:
    from mneia_cli import output

    if arguments in ([], ["review"]) and output.has_screen() and not output.is_completing():
        from mneia_cli import launch

        return launch.open_app(first_run=not arguments)

    from mneia_cli import app

    return app.run(arguments)


if __name__ == "__main__":
    main()
