"""Write docs/reference.md from the commands and the table of keys: `make reference`."""

import inspect
from pathlib import Path

import typer

from mneia_cli import app
from mneia_tui.app.keys import GROUPS, Keymap

PAGE = Path(__file__).parents[2] / "docs/reference.md"
HEAD = """\
# Commands and keys

<!-- Written by `make reference`. Change the code, not this page. -->

`mneia help` lists them all.
Every command that prints takes `--json`, and then prints one JSON object. Without a terminal
nothing prompts. Any unique start of an id is accepted. `mneia --install-completion` sets up
completion for your shell, and `mneia --version` prints the version.

Exit codes: 0 done, also with some inputs left out and named; 1 failed; 2 wrong usage; 3 not set up;
4 not logged in or not allowed; 5 the network failed.
Errors go to standard error with their cause and fix; under `--json`, as
`{"error": {"kind", "message", "fix"}}`.

## Commands
"""
KEYS = """
## Keys

To change one, name its action: `mneia config keys.skip n`, or `skip = "n,s"` under `[keys]` in
`~/.mneia/settings.toml`. `^` is Ctrl. Text fields also take readline's keys.
"""


def commands(group=None, path="mneia"):
    """Every command, by the words that run it."""
    group = group or typer.main.get_command(app.build())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def _command(name, command):
    about, _, example = inspect.cleandoc(command.help).partition("Example: ")
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    usage = " ".join([name, *map(_argument, arguments)])
    lines = [f"### `{usage}`", "", f"{' '.join(about.split())} `{' '.join(example.split())}`"]
    options = [
        p for p in command.params if p not in arguments and "--json" not in p.opts and not p.hidden
    ]
    if options:
        lines += [""]
        for option in options:
            flags = ", ".join(f"`{flag}`" for flag in (*option.opts, *option.secondary_opts))
            required = " Required." if option.required else ""
            lines.append(f"- {flags} {option.help or ''}{required}".rstrip())
    return "\n".join(["", *lines, ""])


def _argument(argument):
    name = argument.metavar or argument.name.upper()
    return name if argument.required or name.startswith("[") else f"[{name}]"


def render():
    parts = [HEAD, *(_command(*named) for named in commands()), KEYS]
    for name, group in GROUPS.items():
        parts.append(f"\n### {name}\n\n")
        for action in group:
            keys = " ".join(f"`{key}`" for key in Keymap().display(action.id, every=True).split())
            parts.append(f"- {keys} {action.help} (`{action.id}`)\n")
    return "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
