"""Writes plugins/ and the two lists that offer them, from the clients' records: `make plugins`."""

import json
import shutil
from pathlib import Path

from mneia_cli.installer import entries, plain_files, shell
from mneia_tui import __version__, clients
from mneia_tui.base.machine import Machine
from mneia_tui.hooks import stop

ROOT = Path(__file__).parents[2]
DESCRIPTION = "Memory for coding agents that a person has vouched for."
# It passes through two shells unquoted, so it has only letters, stops and colons.
HOW_TO_GET = (
    "The mneia plugin needs the mneia program on your PATH. Run pipx install or uv tool install "
    "with the folder or the git+ URL of the repository that the plugin came from. "
    "The mneia on PyPI is another project."
)
_IS_HERE = "command -v mneia >/dev/null"
_MISSING = "The mneia program is not on PATH."
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"prompts": {}},
    "serverInfo": {"name": "mneia", "version": "missing"},
}
# A client warns at every start about a server that fails. So without mneia, one with no tools
# gives these answers, each chosen by a part of the request.
_ANSWERS = {
    "*tools/call*": ("result", {"content": []}),
    "*tools/list*": ("result", {"tools": []}),
    # Gemini CLI takes a server that offers nothing for a broken one. No model sees a prompt.
    "*prompts/list*": ("result", {"prompts": [{"name": "missing", "description": _MISSING}]}),
    "*initialize*": ("result", _GREETING),
    # Codex opens with a newer greeting, and sends `initialize` only after this error.
    "*": ("error", {"code": -32601, "message": _MISSING}),
}


def files():
    """Each file's bytes, by its path in the repository."""
    about = {"name": "mneia", "version": __version__, "description": DESCRIPTION}
    claude, codex, gemini = map(clients.named, ("claude-code", "codex", "gemini"))
    made = {
        ".claude-plugin/marketplace.json": _marketplace(claude),
        "plugins/claude-code/.claude-plugin/plugin.json": about | {"author": {"name": "mneia"}},
        "plugins/claude-code/.mcp.json": _servers(claude),
        ".agents/plugins/marketplace.json": _marketplace(codex),
        "plugins/codex/.codex-plugin/plugin.json": about,
        "plugins/codex/.mcp.json": _servers(codex),
        "plugins/gemini/gemini-extension.json": about | _servers(gemini),
    }
    # The mod's first line is about `mneia install`.
    mod = plain_files.source(claude, ["mneia"]).partition(b"\n")[2]
    scripts = {f"plugins/claude-code/{plain_files.MOD_SCRIPT}": mod}
    for client in (claude, codex, gemini):
        made[f"plugins/{client.name}/hooks/hooks.json"] = _hooks(client)
        path = f"plugins/{client.name}/{client.command_file}"
        scripts[path] = plain_files.command_text(Path(path))
    return scripts | {
        path: f"{json.dumps(value, indent=2)}\n".encode() for path, value in made.items()
    }


def _marketplace(client):
    offer = {"name": "mneia", "source": f"./plugins/{client.name}", "description": DESCRIPTION}
    return {
        "name": "mneia",
        "description": DESCRIPTION,
        "owner": {"name": "mneia"},
        "plugins": [offer],
    }


def _hooks(client):
    """What an install writes, with the plugin's own lines."""
    settings = dict(plain_files.MOD_HOOKS) if client.mod_folder else {}
    entries.add_hooks(settings, client, "project", Machine.current())
    entries.add_command_hook(settings, client, "user")
    for hook, (event, _) in client.events.items():
        settings["hooks"][event][0]["hooks"][0]["command"] = _hook_line(hook, client)
    if client.command_event:
        group = settings["hooks"][client.command_event][-1]
        group["hooks"][0]["input"]["origin"] = "plugin"
        if client.name == "claude-code":  # It puts the plugin's name before all that is in it.
            group["matcher"] = "^(mneia:)?mneia$"
            group["hooks"][0]["server"] = "plugin:mneia:mneia"
    return settings


def _hook_line(hook, client):
    script = f"mneia hook {hook} --client {client.name} --plugin 2>/dev/null"
    if hook == "session-start":
        # Windows PowerShell drops a double quote from an argument, so printf makes it.
        tell = rf"Q=$(printf \\42); echo {{${{Q}}systemMessage$Q:${{Q}}{HOW_TO_GET}$Q}}"
        is_first = f"mkdir -p ~/.cache && mkdir ~/.cache/mneia-plugin-{client.name}"
        script = f"{script} || {_IS_HERE} || ({is_first} && {{ {tell}; }}) 2>/dev/null"
    return shell.in_any_shell(f"{script} || true")


def _servers(client):
    answer = r"""{"jsonrpc":"2.0","id":\1,'"$answer"'}"""
    cases = " ".join(
        f"""{sign}) answer='"{key}":{json.dumps(value)}';;"""
        for sign, (key, value) in _ANSWERS.items()
    )
    script = (
        f'unset GIT_DIR; cd "./$GIT_PREFIX"; {_IS_HERE} && exec mneia mcp; '
        f"""while read -r line; do case $line in {cases} esac; printf '%s\\n' "$line" | """
        rf"""sed -n 's|.*"id": *\([^,}}]*\).*|{answer}|p'; done"""
    )
    server = {"command": "git", "args": ["-c", f"alias.mneia=!{script}", "mneia"]}
    if client.mcp_environment == "allowlist":
        server["env_vars"] = [entries.HOME_VARIABLE, *stop.VARIABLES]
    return {"mcpServers": {entries.SERVER_NAME: server}}


if __name__ == "__main__":
    shutil.rmtree(ROOT / "plugins", ignore_errors=True)
    for name, data in files().items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_bytes(data)
