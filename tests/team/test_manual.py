"""docs/server.md and docs/team.md from end to end, with nothing but the commands that they give."""

import json
import re
import subprocess
from pathlib import Path

from tests.commands import git, run, run_json
from tests.team.rig import Server
from tests.terminal import Terminal, as_person
from tests.waiting import eventually

SERVER_PAGE = (Path(__file__).parents[2] / "docs/server.md").read_text(encoding="utf-8")
RULE = "Never store money as floats"


def person(folder, name):
    home = folder / name
    home.mkdir()
    (home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {name}@example.com\n")
    return {"HOME": str(home), "MNEIA_HOME": str(home / ".mneia")}


def make_certificates(folder):
    (commands,) = re.findall(r"```sh\n(openssl .*?)```", SERVER_PAGE, re.DOTALL)
    commands = commands.replace("DNS:mneia.example.com", "IP:127.0.0.1")
    subprocess.run(["sh", "-ec", commands], cwd=folder, check=True, capture_output=True)


def test_two_people_share_a_rule_settle_a_dispute_and_outlast_the_server(
    new_database, tmp_path, repo
):
    make_certificates(tmp_path)
    tls = ("--tls-cert", tmp_path / "server.pem", "--tls-key", tmp_path / "server.key")
    with Server(tmp_path / "server", new_database(), *tls, "--workers", 2) as server:
        run("init", "--workspace", "acme", "--endpoint", server.endpoint)
        git("add", ".")
        git("commit", "-m", "Bind to the team's memory")
        dev, teammate = (
            {"cwd": tmp_path / name / "shop", "env": server.path | person(tmp_path, name)}
            for name in ("dev", "teammate")
        )

        def token(workspace, user):
            return run("server", "token", "--workspace", workspace, "--user", user, env=server.env)

        for name, machine in (("dev", dev), ("teammate", teammate)):
            git("clone", repo, machine["cwd"])
            issued = token("acme", name).stdout
            if machine is dev:
                assert "team.ca_file" in run_json("login", stdin=issued, code=5, **dev)["fix"]
            run("config", "team.ca_file", tmp_path / "ca.pem", **machine)
            run("login", stdin=issued, **machine)
        assert (
            run_json("login", stdin=token("other", "dev").stdout, code=4, **dev)["kind"] == "auth"
        )

        as_person("add", RULE, "--kind", "constraint", **dev)
        run("sync", **dev)
        run("sync", **teammate)
        assert f"(confirmed by dev) {RULE}" in run("brief", **teammate).stdout
        backup = server.back_up()

        server.kill()
        rule = run_json("list", **teammate)["items"][0]["id"]
        as_person("edit", rule, "--title", "Store money as integer cents", **dev)
        as_person("edit", rule, "--title", "Store money as decimals", **teammate)
        run("sync", code=5, **dev)
        assert "integer cents" in run("brief", **dev).stdout
        payload = json.dumps({"session_id": "one", "cwd": str(teammate["cwd"])})
        told = run("hook", "session-start", "--client", "claude-code", stdin=payload, **teammate)
        assert "decimals" in told.stdout

        server.start()
        run("sync", **dev)
        with Terminal(**teammate) as app:
            app.wait_for("synced just now")
            for part in ("Dispute", "dev's wording", "teammate's wording"):
                app.wait_for(part)
            (key,) = re.findall(r"(\d)  dev's wording", app.text)
            app.send(key)
            app.wait_for("✓")
            app.send("q")
            assert app.finish() == 0

        def is_settled():
            run("sync", **dev)
            return run_json("list", **dev)["items"][0]["status"] == "active"

        eventually(is_settled)  # The teammate typed no `sync`: closing the app did it.

        server.restore(backup, new_database)
        for machine in (teammate, dev):
            run("sync", **machine)
        lead = {"cwd": repo, "env": server.path | person(tmp_path, "lead")}
        run("config", "team.ca_file", tmp_path / "ca.pem", **lead)
        run("login", stdin=token("acme", "lead").stdout, **lead)
        run("sync", **lead)
        told = run("brief", **lead).stdout
        assert "(confirmed by teammate) Store money as integer cents" in told
        assert "decimals" not in told
