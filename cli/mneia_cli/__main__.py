"""The entry point. It decides what to run before importing anything that is slow to load."""

from __future__ import annotations

import gc
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and "--help" not in arguments and "-h" not in arguments:
        gc.disable()  # The process is over before there is anything worth collecting.
        from mneia_cli.hooks import main as run_hook

        run_hook(arguments[1:])

    if arguments[:1] == ["statusline"]:
        from mneia_cli import statusline

        statusline.run_if_plain(arguments[1:])

    # Importing makes many objects and no garbage; looking for some costs a tenth of a start.
    gc.set_threshold(200_000)

    from mneia_cli import output

    code = output.guarded(lambda: _run(arguments), as_json="--json" in arguments)
    gc.freeze()  # Spares the interpreter a last search on its way out.
    sys.exit(code)


def _run(arguments: list[str]) -> int:
    from mneia_cli import output

    if arguments in ([], ["review"]) and output.has_screen() and not output.is_completing():
        from mneia_cli import launch

        return launch.open_app(first_run=not arguments)

    if arguments[:1] == ["from-client"] and len(arguments) in (4, 5):
        from mneia_cli import launch

        return launch.open_from_client(*arguments[1:])

    if arguments == ["mcp"] or (arguments[:2] == ["mcp", "--project"] and len(arguments) == 3):
        # Some clients start their first turn without a server that is slow to answer.
        from mneia_cli.mcp_server.server import serve

        return serve(*arguments[2:])

    if arguments[:1] in (["status"], ["--version"]) and arguments[1:] in ([], ["--json"]):
        from mneia_cli import quick

        (quick.status if arguments[0] == "status" else quick.version)("--json" in arguments)
        return 0

    if arguments in (["--help"], ["-h"]):
        from mneia_cli import quick

        output.say(quick.HELP)
        return 0
    from mneia_cli import app

    return app.run([*arguments[1:], "--help"] if arguments[:1] == ["help"] else arguments)


if __name__ == "__main__":
    main()
