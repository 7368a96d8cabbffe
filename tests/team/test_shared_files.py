"""Sharing through the repository, as two people with their own homes would do it."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from mneia_tui.capture import direct
from mneia_tui.hooks import background
from mneia_tui.memory import following, shared_file
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import journal_rows, projection
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.session import Review
from mneia_tui.team import sharing
from tests.app.test_in_a_terminal import sitting
from tests.commands import git, run, run_json
from tests.memories import PERSON, SCRIPT, propose, remember, titles

CENTS = "Store money as integer cents"
MILLS = "Store money as integer mills"
FRIDAY = "Never deploy on a Friday"


class Person:
    def __init__(self, name, folder, monkeypatch):
        self.name, self.folder, self.monkeypatch = name, folder, monkeypatch
        self.home = folder.parent / f"{name}-home"
        self.actor = Actor(name, "app")

    def sit_down(self):
        self.monkeypatch.setenv("MNEIA_HOME", str(self.home))
        self.monkeypatch.chdir(self.folder)
        return self

    @contextmanager
    def verdicts(self):
        with Store.open(self.sit_down().folder) as store:
            yield Verdicts(store, self.actor)

    def confirm(self, title, **fields):
        with self.verdicts() as verdicts:
            return verdicts.confirm(propose(verdicts.store, title, **fields).id).item

    def cards(self):
        with self.verdicts() as verdicts:
            return verdicts.store.items(verdicts.store.queue())

    def told(self):
        """Each line of the next session's brief that holds, without its id."""
        text = start_session(self.sit_down().folder)["hookSpecificOutput"]["additionalContext"]
        return sorted(
            re.findall(r"^- \[\w+\] (.*)", text.partition("## Replaced")[0], re.MULTILINE)
        )

    def git(self, *arguments):
        return git(*arguments, cwd=self.folder)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Change the rules")

    def push(self):
        self.commit()
        self.git("pull", "-q", "--no-rebase", "--no-edit")
        self.git("push", "-q")

    def file(self, word):
        return next((self.folder / ".mneia/memory").glob(f"*{word}*"))


def start_session(folder):
    event = json.dumps({"session_id": os.urandom(4).hex(), "cwd": str(folder), "source": "startup"})
    return json.loads(run("hook", "session-start", "--client", "claude-code", stdin=event).stdout)


def write(root, name, text):
    path = Path(root, ".mneia/memory", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def rule(title, *lines):
    return "\n".join(["---", "kind: constraint", *lines, "---", f"# {title}", ""])


def listed():
    with Store.open() as store:
        return sorted(titles(store, store.ids()))


@pytest.fixture
def people(tmp_path, monkeypatch):
    git("init", "-q", "--bare", "remote.git")
    git("clone", "-q", "remote.git", "ana")
    ana = Person("Ana", tmp_path / "ana", monkeypatch).sit_down()
    run("init")
    ana.commit()
    ana.git("push", "-qu", "origin", "main")
    git("clone", "-q", "remote.git", "ben", cwd=tmp_path)
    return ana, Person("Ben", tmp_path / "ben", monkeypatch)


def test_two_people_go_through_a_week(people, home):
    ana, ben = people
    by_ana, by_ben = "(shared file: confirmed by Ana) ", "(shared file: confirmed by Ben) "

    # Monday: both share, without having seen each other's file.
    cents = ana.confirm(CENTS, quote="ugh, floats again", body=f"See {home}/notes.txt")
    with ana.verdicts() as verdicts:
        wording = Wording("constraint", "Answer me in Greek", personal=True)
        direct.add(verdicts.store, ana.actor, wording)
    assert [item["title"] for item in run_json("share")["items"]] == [CENTS]
    ana.push()
    ben.confirm(FRIDAY)
    run("share")
    ben.push()
    ana.git("pull", "-q")
    assert ana.told() == [by_ben + FRIDAY, "Answer me in Greek", CENTS]
    assert ben.told() == [by_ana + CENTS, FRIDAY]
    assert CENTS in run("show", cents.short_id).stdout

    # Tuesday: Ben rewords Ana's rule in a branch.
    ben.git("switch", "-qc", "mills")
    ben.file("cents").write_text(ben.file("cents").read_text().replace(CENTS, MILLS))
    ben.commit()
    assert ben.told() == [by_ana + MILLS, FRIDAY]
    ben.git("switch", "-q", "main")
    assert ben.told() == [by_ana + CENTS, FRIDAY]

    # Wednesday: it is merged. Ana's own words hold until she has chosen.
    ben.git("merge", "-q", "mills")
    ben.git("push", "-q")
    ana.git("pull", "-q")
    assert ana.told() == [by_ben + FRIDAY, "Answer me in Greek", CENTS]
    [card] = ana.cards()
    assert (card.title, card.conflicts_with) == (MILLS, (cents.id,))
    assert "reworded by someone else" in run("share").stdout
    assert ana.git("status", "--porcelain") == ""

    # Thursday: she disagrees, and shares her words again.
    with ana.verdicts() as verdicts:
        verdicts.choose(card.id, "old")
    run("share")
    ana.push()
    ben.git("pull", "-q")
    assert ben.told() == [by_ana + CENTS, FRIDAY]
    assert ana.cards() == ben.cards() == []

    # Friday: she deletes his rule. It leaves her brief, and he is asked.
    ana.file("friday").unlink()
    ana.push()
    ben.git("pull", "-q")
    assert ana.told() == ["Answer me in Greek", CENTS]
    assert ben.told() == [by_ana + CENTS, FRIDAY]
    [card] = ben.cards()
    assert (card.title, card.doubt.summary) == (FRIDAY, "its shared file was deleted")
    run("share")
    assert ben.git("status", "--porcelain") == ""
    with ben.verdicts() as verdicts:
        verdicts.retire(card.id)
    assert ben.told() == [by_ana + CENTS]

    run("check")
    history = ben.git("log", "-p", "--all")
    assert "See ~/notes.txt" in history
    assert [text for text in ("floats again", "Greek", str(home)) if text in history] == []


def reword(ana, ben):
    """Ana shares a rule, and then pulls Ben's rewording of it. Returns her item."""
    item = ana.confirm(CENTS)
    run("share")
    ana.push()
    ben.git("pull", "-q")
    ben.file("cents").write_text(rule(MILLS))
    ben.push()
    return item


def test_share_writes_no_second_file_beside_one_in_a_merge_conflict(people):
    ana, ben = people
    item = reword(ana, ben)
    with ana.verdicts() as verdicts:
        verdicts.edit(item.id, replace(item.wording, title="Store money as decimals"))
    run("share")
    with pytest.raises(subprocess.CalledProcessError):
        ana.push()

    assert "Finish the merge" in run("share").stdout
    assert len(shared_file.listing(str(ana.folder))[0]) == 1


@pytest.mark.parametrize("by_id", [True, False])
def test_keeping_both_wordings_shares_both(people, by_id):
    ana, ben = people
    item = reword(ana, ben)
    ana.git("pull", "-q")
    [card] = ana.cards()
    with ana.verdicts() as verdicts:
        verdicts.choose(card.id, "both")

    shared = run_json("share", *[item.id] * by_id)
    assert sorted(one["file"] for one in shared["items"]) == sorted(shared["changed"])
    assert run_json("share")["changed"] == []
    ana.push()
    ben.git("pull", "-q")
    assert ben.told() == [f"(shared file: confirmed by Ana) {title}" for title in (CENTS, MILLS)]


def test_share_mends_two_files_that_hold_each_others_words(store, repo):
    remember(store, CENTS), remember(store, FRIDAY)
    one, other = (repo / path for path in run_json("share")["changed"])
    texts = one.read_text(), other.read_text()
    one.write_text(texts[1])
    other.write_text(texts[0])

    run("share")
    assert (one.read_text(), other.read_text()) == texts


def test_a_reworded_file_is_still_the_file_of_the_item_that_was_kept(people):
    ana, ben = people
    item = reword(ana, ben)
    ana.git("pull", "-q")
    [card] = ana.cards()
    with ana.verdicts() as verdicts:
        [note] = sharing.after_verdicts(verdicts.store, [verdicts.choose(card.id, "old")])
    assert note.endswith(f"until `mneia share {item.short_id}`.")

    ben.file("cents").unlink()
    ben.push()
    ana.git("pull", "-q")
    assert [(c.id, c.doubt.summary) for c in ana.cards()] == [
        (item.id, "its shared file was deleted")
    ]


def test_exports_do_not_take_a_shared_file_for_a_script(store, repo):
    write(repo, "a.md", rule(CENTS, "confirmed_by: Ana"))
    write(repo, "b.md", rule(FRIDAY, "confirmed_by: a script of Ana"))

    block = run("export", "--format", "markdown").stdout
    assert f"] (shared file) {CENTS}" in block
    assert f"] (shared file, confirmed by a script) {FRIDAY}" in block
    nodes = json.loads(run("export", "--format", "markitect").stdout)["nodes"]
    assert {node["policy"]["labels"][-1] for node in nodes} == {"shared-file"}


def test_a_shared_file_hides_nothing_from_its_reviewer(store, repo):
    remember(store, "Keep \u202eit short", body="Say\U000e0041 \x1b[8mno\n\tto floats")

    [path] = run_json("share")["changed"]
    assert (repo / path).read_text().endswith("# Keep �it short\n\nSay� ␛[8mno\n\tto floats\n")
    assert (len(listed()), run_json("share")["changed"]) == (1, [])


def test_each_worktree_has_its_own_and_switching_adds_nothing_to_the_journal(people, tmp_path):
    ana, _ = people
    ana.git("branch", "old")
    ana.confirm(FRIDAY)
    run("share")
    write(ana.folder, "money.md", rule(CENTS))
    ana.commit()
    ana.git("worktree", "add", "-qb", "other", str(tmp_path / "other"))
    write(tmp_path / "other", "money.md", rule(MILLS))

    with Store.open(ana.folder) as here, Store.open(tmp_path / "other") as there:
        assert sorted(titles(here, here.ids())) == [FRIDAY, CENTS]
        assert titles(there, there.search("money")) == [MILLS]
        length = journal_rows.last_seq(here.db)
        for _ in range(2):
            ana.git("switch", "-q", "old")
            assert (listed(), ana.cards()) == ([FRIDAY], [])
            ana.git("switch", "-q", "main")
            assert listed() == [FRIDAY, CENTS]
        assert journal_rows.last_seq(here.db) == length
        assert projection.matches_journal(here.db)


def test_a_hook_notices_an_edit_in_place_and_names_a_broken_file_without_git(
    store, repo, monkeypatch, tmp_path
):
    path = write(repo, "money.md", rule(CENTS))
    write(repo, "torn.md", f"<<<<<<< HEAD\n{FRIDAY}\n=======\nShip\n>>>>>>> other\n")
    fake = tmp_path / "bin/git"
    fake.parent.mkdir()
    fake.write_text(f"#!/bin/sh\n: > {tmp_path}/git-ran\n")
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", str(fake.parent))
    background.note_chores(store.binding)

    assert "torn.md: Line 1 is a merge conflict" in start_session(repo)["systemMessage"]
    before = path.stat()
    path.write_text(rule(MILLS))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    told = start_session(repo)["hookSpecificOutput"]["additionalContext"]
    assert (f"(shared file) {MILLS}" in told, CENTS in told, FRIDAY in told) == (True, False, False)
    assert not (tmp_path / "git-ran").exists()


@pytest.mark.parametrize(
    "saved",
    [
        f"{CENTS}\n\nNo floats.",
        f"# {CENTS}\nNo floats.\n",
        "- Store money\n  as integer cents\n\nNo floats.",
        f"*\xa0{CENTS}\n\nNo floats.",
        f"<!-- markdownlint-disable -->\n\n# {CENTS}\nNo floats.",
        f"{CENTS}\n=====\nNo floats.",
        f"---\ntitle: {CENTS}\npaths:\nexpires: null\n---\nNo floats.",
        ("\ufeff" + rule(CENTS) + "No floats.\n").replace("\n", "\r\n"),
        (rule(CENTS) + "No floats.").encode("utf-16"),
    ],
)
def test_a_file_written_by_hand_is_taken_as_it_stands(store, repo, saved):
    write(repo, "billing/money.md", saved)
    write(repo, "README.md", "What these files are")

    [item] = run_json("list")["items"]
    assert (item["title"], item["body"]) == (CENTS, "No floats.")
    assert item["from_file"] == ".mneia/memory/billing/money.md"


def test_a_file_cannot_set_a_guard_be_personal_or_speak_for_the_person(store, repo):
    lines = ("guard: true", "personal: true", "commands: git push", "confirmed_by: dev) (true")
    write(repo, "push.md", rule(FRIDAY, *lines))

    with Store.open() as opened:
        [item] = opened.items(opened.ids())
    assert (item.commands, item.guard, item.personal) == (("git push",), False, False)
    assert (item.confirmed.by, item.confirmed.by_person) == ("dev true", False)


def test_a_file_that_contradicts_the_person_waits_on_a_card_until_their_item_goes(store, repo):
    own = remember(store, "Always squash commits")
    write(repo, "squash.md", rule("Never squash commits"))

    told = run("brief").stdout
    assert ("Always squash" in told, "Never squash" in told) == (True, False)
    with Store.open() as opened:
        assert titles(opened, opened.queue()) == ["Never squash commits"]
        assert opened.get(own.id) == own
        Verdicts(opened, PERSON).retire(own.id)
        assert opened.queue() == []
    assert "(shared file) Never squash commits" in run("brief").stdout


def test_a_muted_item_stays_muted_until_undo_and_then_follows_its_file_again(store, repo):
    path = write(repo, "money.md", rule(CENTS))
    with Store.open() as opened:
        ruling = Verdicts(opened, PERSON).retire(opened.ids()[0])
        assert "Only for you" in sharing.after_verdicts(opened, [ruling])[0]

    path.write_text(rule(CENTS) + "No floats.")
    assert listed() == []
    Verdicts(store, PERSON).undo()
    assert listed() == [CENTS]
    path.unlink()
    assert listed() == []


def test_a_script_can_only_ask_a_person_to_overrule_a_shared_file(store, repo):
    write(repo, "money.md", rule(CENTS, "confirmed_by: Ana"))
    with Store.open() as opened:
        script, item = Verdicts(opened, SCRIPT), opened.get(opened.ids()[0])
        wish = script.edit(item.id, replace(item.wording, title=MILLS))
        rulings = [wish, script.choose(wish.item.id, "new"), script.choose(wish.item.id, "neither")]
        rulings += [attempt(item.id) for attempt in (script.reject, script.retire, script.forget)]

        assert {ruling.outcome for ruling in rulings} == {"referred"}
        assert set(opened.queue()) == {item.id, wish.item.id}
        assert f"(shared file: confirmed by Ana) {CENTS}" in run("brief").stdout
        Verdicts(opened, PERSON).retire(item.id)
    assert CENTS not in run("brief").stdout


def test_a_script_cannot_mute_a_shared_file_through_an_import_of_it(store, tmp_path, monkeypatch):
    item = remember(store, CENTS)
    sharing.share(store)
    run("export", "-o", str(tmp_path / "export.json"))
    monkeypatch.setenv("MNEIA_HOME", str(tmp_path / "another-home"))
    run("import", str(tmp_path / "export.json"))

    with Store.open() as opened:
        script = Verdicts(opened, SCRIPT)
        assert script.reject(item.short_id).outcome == "referred"
        assert script.forget(item.short_id).outcome == "referred"
    assert listed() == [CENTS]


def test_two_files_in_the_same_words_are_one_item_while_either_is_there(store, repo):
    first = write(repo, "a.md", rule(CENTS, "confirmed_by: Ana"))
    write(repo, "b.md", rule(CENTS, "confirmed_by: Ben"))

    assert listed() == [CENTS]
    first.unlink()
    assert listed() == [CENTS]


@pytest.mark.parametrize("file_comes_first", [True, False])
def test_a_file_and_an_import_duplicate_nothing_and_forget_erases_both(
    people, tmp_path, file_comes_first
):
    ana, ben = people
    item = ana.confirm("Never feed the quokka", body="Zanzibar said so.")
    run("share")
    ana.push()
    run("export", "--output", tmp_path / "ana.json")
    ben.sit_down()
    if file_comes_first:
        ben.git("pull", "-q")
        assert listed() == [item.title]
        assert "quokka" not in run("export").stdout
    run("import", tmp_path / "ana.json")
    ben.git("pull", "-q")

    (one,) = run_json("list")["items"]
    assert ben.told() == [f"(shared file: confirmed by {ana.name}) {item.title}"]
    with ben.verdicts() as verdicts:
        ruling = verdicts.forget(one["id"])
        assert ben.file("quokka").name in sharing.after_verdicts(verdicts.store, [ruling])[0]
    assert listed() == []
    assert [p for p in ben.home.rglob("*") if p.is_file() and b"Zanzibar" in p.read_bytes()] == []


def test_a_shared_file_reads_well_and_holds_no_guard_and_no_quote_unless_asked(store, repo):
    item = propose(store, "Don't edit generated code!", quote="hands off", paths=["gen/**"])
    Verdicts(store, PERSON).edit(item.id, replace(item.wording, guard=True))

    [shared] = run_json("share")["items"]
    assert shared["file"] == f".mneia/memory/dont-edit-generated-code.{item.short_id}.md"
    assert (repo / shared["file"]).read_text() == (
        "---\nkind: constraint\npaths:\n- gen/**\nconfirmed_by: dev\n"
        f"confirmed_on: '{shared['confirmed']['at'][:10]}'\n---\n\n# Don't edit generated code!\n"
    )
    assert run_json("share")["changed"] == []
    run("share", "--quotes")
    assert "quote: hands off" in (repo / shared["file"]).read_text()
    run("unshare", item.short_id)
    assert (list((repo / ".mneia/memory").iterdir()), listed()) == ([], [item.title])


def test_one_item_that_may_not_be_shared_stops_the_command(store, repo):
    good, pending = remember(store, CENTS), propose(store, FRIDAY)
    personal = direct.add(store, PERSON, Wording("constraint", "Be brief", personal=True)).item

    assert "not confirmed" in run("share", good.id, pending.id, code=1).stderr
    assert "personal" in run("share", good.id, personal.id, code=1).stderr
    assert not (repo / ".mneia/memory").exists()


def test_share_mends_the_ignore_rules_of_the_released_init(store, repo):
    released = "# mneia: commit the binding and nothing else\n!/.mneia/\n/.mneia/*\n"
    (repo / ".gitignore").write_text(f"dist/\n\n{released}!/.mneia/config.json\n")
    remember(store, CENTS)
    (repo / ".mneia/private.txt").write_text("mine")

    [shared] = run_json("share")["items"]

    seen = git("ls-files", "--others", "--exclude-standard").splitlines()
    assert seen == [".gitignore", ".mneia/config.json", shared["file"]]


def test_the_review_names_a_file_that_a_new_scope_leaves_behind(store):
    item = remember(store, "Answer briefly")
    path = sharing.share(store, [item.id]).paths[item.id]
    review = Review(store, PERSON)
    review.go_to(item.id)
    review.amend(replace(item.wording, personal=True))
    assert review.warning == f"It is still in {path} until `mneia unshare {item.short_id}`."


def test_one_key_confirms_and_shares_a_card(store, repo):
    item = propose(store, CENTS)

    sitting("Tq")

    assert store.get(item.id).confirmed.by_person
    assert CENTS in (repo / shared_file.name_for(item)).read_text()


def test_the_setting_shares_what_the_person_confirms_and_not_what_a_script_does(store, repo):
    run("config", "team.share_all", "true")
    item = propose(store, CENTS)

    sitting("yq")
    run("add", FRIDAY, "--kind", "constraint")

    assert shared_file.listing(str(repo))[0] == [shared_file.name_for(item)]


def test_a_new_teammate_gets_one_line_and_only_later_files_are_cards(people):
    ana, ben = people
    ana.confirm(CENTS), ana.confirm("Sort imports")
    run("share")
    ana.push()
    ben.sit_down().git("pull", "-q")
    assert run_json("review")["new_from_team"] == []

    write(ben.folder, "friday.md", rule(FRIDAY))
    assert [item["title"] for item in run_json("review")["new_from_team"]] == [FRIDAY]
    first, second = sitting("q", "review").text, sitting("q", "review").text
    assert ("the team's 3 shared items" in first, "1 of 1" in first) == (True, True)
    assert ("shared items" in second, "1 of 1" in second) == (False, False)

    # Ana met the files when she wrote hers, so a teammate's first one is news to her.
    ben.push()
    ana.sit_down().git("pull", "-q")
    assert [item["title"] for item in run_json("review")["new_from_team"]] == [FRIDAY]


def test_the_review_lists_what_is_new_once_and_r_mutes_it(store, repo):
    old = write(repo, "old.md", rule("Sort imports"))
    assert listed() == ["Sort imports"]
    old.unlink()
    first = write(repo, "a.md", rule(CENTS))
    write(repo, "b.md", rule(FRIDAY))
    waiting = run_json("review")
    assert (waiting["items"], len(waiting["new_from_team"])) == ([], 2)

    sitting("yrq")

    assert listed() == [CENTS]
    assert run_json("review")["new_from_team"] == []
    first.write_text(rule(MILLS))
    assert [item["title"] for item in run_json("review")["new_from_team"]] == [MILLS]
    assert listed() == [MILLS]


def test_a_shared_item_with_paths_is_told_when_its_file_is_touched(store, repo):
    write(repo, "money.md", rule(CENTS, "paths: billing/**"))
    assert CENTS not in json.dumps(start_session(repo))

    call = {"tool_name": "Edit", "tool_input": {"file_path": str(repo / "billing/tax.py")}}
    event = json.dumps({"session_id": "s1", "cwd": str(repo)} | call)
    assert CENTS in run("hook", "tool", "--client", "claude-code", stdin=event).stdout


def test_links_and_oversized_files_are_refused(store, repo, tmp_path):
    (tmp_path / "diary.md").write_text("Dear diary")
    write(repo, "long.md", rule(FRIDAY) + "word " * 20_000)
    (repo / ".mneia/memory/link.md").symlink_to(tmp_path / "diary.md")

    assert listed() == []
    assert "It is a symbolic link" in run("check", code=1).stdout

    (repo / ".mneia/memory").rename(tmp_path / "moved")
    (repo / ".mneia/memory").symlink_to(tmp_path)
    remember(store, CENTS)
    assert listed() == [CENTS]
    assert "symbolic link" in run("share", code=1).stderr


def diagnostics(code):
    found = json.loads(run("check", "--json", code=code).stdout)["diagnostics"]
    return [(Path(one["path"]).name, one["code"], one["severity"]) for one in found]


def test_check_names_each_fault_with_no_home_and_writes_nothing(repo, home):
    token = "ghp_" + "a1B2c3D4e5" * 4
    (repo / "app.py").touch()
    (repo / ".gitignore").write_text("dist/\n")
    write(repo, "fine.md", rule("Keep functions short", 'paths: ["*.py"]'))
    write(repo, "built.md", rule("Never edit the bundle", "paths: dist/**"))
    write(repo, "moved.md", rule(CENTS, "paths: [billing/**]"))
    write(repo, "open.md", "---\nkind: fact\nIt rains")
    write(repo, "star.md", rule(FRIDAY, "paths: *.py"))
    write(repo, "token.md", f"Log in with {token}")
    write(repo, "copy-a.4f2a9c1d.md", rule("Name things well"))
    write(repo, "copy-b.4f2a9c1d.md", rule("Write tests first"))
    write(repo, "typo.md", rule("Sort imports", "path: app.py"))
    before = sorted([*repo.rglob("*"), *home.rglob("*")])

    assert diagnostics(1) == [
        ("copy-b.4f2a9c1d.md", "same_id", "warning"),
        ("moved.md", "scope", "error"),
        ("open.md", "broken", "error"),
        ("star.md", "broken", "error"),
        ("token.md", "secret", "error"),
        ("typo.md", "unknown_key", "warning"),
    ]
    assert token not in run("check", code=1).stdout
    assert sorted([*repo.rglob("*"), *home.rglob("*")]) == before


@pytest.mark.parametrize(
    ("one", "other", "is_plain"),
    [
        (rule("Always squash commits"), rule("Never squash commits"), True),
        (rule("Use tabs, not spaces"), rule("Use spaces, not tabs"), True),
        (rule("Use pnpm to install packages"), rule("Use npm to install packages"), True),
        (rule("Keep lines under 100 characters"), rule("Keep lines under 80 characters"), True),
        (rule("Always squash commits"), rule("Never squash release commits"), False),
        (rule("Use tabs in Go files"), rule("Never use tabs in YAML files"), False),
        (rule("Never log passwords"), rule("Never log tokens"), False),
        (rule("Always use tabs"), rule("Never use tabs", "paths: .mneia/"), False),
        (rule("Always use tabs"), rule("Never use tabs", "expires: 2020-01-01"), False),
        (rule("Always use tabs"), rule("Never use tabs") + "Only when the file is YAML.", False),
    ],
)
def test_check_fails_only_on_a_plain_contradiction(repo, one, other, is_plain):
    write(repo, "a.md", one)
    write(repo, "b.md", other)

    assert [found.code for found in sharing.check(str(repo))[1]] == ["contradiction"] * is_plain


@pytest.mark.parametrize("file_comes_first", [True, False])
def test_a_file_and_the_server_duplicate_nothing(dev, teammate, file_comes_first):
    item = dev.remember(CENTS)
    [path] = sharing.share(dev.store).written
    dev.sync()
    if not file_comes_first:
        teammate.sync()
    write(teammate.repo, Path(path).name, (dev.repo / path).read_bytes())
    write(teammate.repo, "friday.md", rule(FRIDAY))
    teammate.store.follow_files()
    teammate.sync()
    assert teammate.titles() == [FRIDAY, CENTS]

    # The server is ahead of the file, which is no reason to ask anyone.
    dev.retitle(item, MILLS)
    dev.sync(), teammate.sync(), dev.sync()
    assert (dev.titles(), teammate.titles()) == ([MILLS], [FRIDAY, MILLS])
    assert dev.store.queue() == teammate.store.queue() == []


def test_a_page_and_a_glob_that_look_like_a_home_are_shared_as_they_are(store, repo):
    title, glob = "After login, redirect to /home/dashboard", "app/(shop)/home/page.tsx"
    direct.add(store, PERSON, Wording("constraint", title, paths=(glob,)))
    (path,) = sharing.share(store).written
    wording = shared_file.parse((repo / path).read_text()).wording
    assert (wording.title, wording.paths) == (title, (glob,))


def test_a_teammates_revert_is_asked_about_and_not_overwritten(people):
    ana, ben = people
    item = ana.confirm(CENTS)
    run("share")
    ana.push()
    with ana.verdicts() as verdicts:
        verdicts.edit(item.id, replace(item.wording, body="Also for refunds."))
    assert ana.cards() == []
    run("share")
    ana.push()
    ben.git("pull", "-q")
    ben.git("revert", "--no-edit", "HEAD")
    ben.git("push", "-q")
    ana.git("pull", "-q")

    (card,) = ana.cards()
    run("share")

    assert card.conflicts_with == (item.id,)
    assert ana.git("status", "--porcelain") == ""


def test_a_name_that_is_edited_out_of_a_title_leaves_the_files_name(store, repo):
    item = remember(store, "Bill Zorblax monthly")
    sharing.share(store)
    Verdicts(store, PERSON).edit(item.id, replace(item.wording, title="Bill them monthly"))
    sharing.share(store)
    assert os.listdir(repo / ".mneia/memory") == [f"bill-them-monthly.{item.short_id}.md"]
    assert store.queue() == []


@pytest.mark.parametrize("who", [0, 1])
def test_share_mends_a_file_whose_paths_were_renamed(people, who):
    ana, ben = people
    (ana.folder / "billing").mkdir()
    (ana.folder / "billing/tax.py").write_text("rate = 1\n")
    ana.confirm(CENTS, paths=["billing/**"])
    run("share")
    ana.push()
    ben.git("pull", "-q")
    mender = people[who].sit_down()
    mender.git("mv", "billing", "pay")
    mender.commit()

    assert "`mneia share` mends" in run("check", code=1).stdout
    run("share")

    assert "pay/**" in mender.file("cents").read_text()
    run("check")
    assert not any(card.conflicts_with for card in mender.cards())


@pytest.mark.parametrize("sparse", [False, True])
def test_a_file_that_is_only_out_of_sight_raises_no_card(people, sparse):
    ana, _ = people
    ana.confirm(CENTS)
    run("share")
    ana.commit()
    if sparse:
        ana.git("sparse-checkout", "set", "--no-cone", "/.mneia/config.json")
    else:
        ana.git("switch", "-qc", "tidy")
        ana.file("cents").unlink()
        ana.commit()
        assert len(ana.cards()) == 1
        ana.git("switch", "-q", "-")
    assert ana.cards() == []


def test_check_accepts_a_path_in_a_submodule(store, repo):
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/lib")
    write(repo, "a.md", rule(CENTS, 'paths: ["vendor/lib/src/**"]'))
    run("check")


def test_files_that_a_hook_has_no_time_for_are_read_afterwards(store, repo, monkeypatch):
    for number, title in enumerate((CENTS, FRIDAY)):
        write(repo, f"{number}.md", rule(title, "confirmed_by: Ana"))
    assert not following.read_for(0, store.db, store.binding)
    assert sorted(listed()) == sorted([CENTS, FRIDAY])
