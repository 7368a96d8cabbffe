from itertools import dropwhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.text import shell
from tests.fuzz import assert_linear, growth, repetitions, texts_of
from tests.text.shell_lines import KNOWN, WRAPPERS, LineWriter


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("npm install", "npm install"),
        ("npm install", "cd web && npm install left-pad"),
        ("npm install", "FOO=1 sudo -u ci npm install"),
        ("npm install", "bash -lc 'cd web; npm install'"),
        ("npm install", 'echo "done: $(npm install)"'),
        ("npm install", "echo `npm install`"),
        ("npm install", "(cd web;npm install)2>&1|tail"),
        ("npm install", "/usr/bin/npm --prefix web install"),
        ("npm install", "if true; then timeout 60 npm \\\n  install; fi"),
        ("npm install", "cat <<EOF > a\nit's text\nEOF\nnpm install"),
        ("npm install", "bash <<'EOF'\nnpm install\nEOF"),
        ("npm install", "echo $((1 << 2))\nnpm install"),
        ("npm install", "echo $'it\\'s'; npm install"),
        ("npm install", "setup() { npm install; }; setup"),
        ("npm install", "cat > README.md <<EOF\nRun `npm install` first.\nEOF"),
        ("npm install", "echo $(( (1 + 2) << 3 ))\nnpm install"),
        ("npm install", "bash -Ece 'npm install'"),
        ("npm install", "pwsh -NonInteractive -Command 'npm install'"),
        ("rm -rf", "rm -rf !(keep)"),
        ("git push", "git -C web push"),
        ("git push --force", "git push origin main --force"),
        ("rm -rf", "rm -f -r build"),
        ("pip install", "python -m pip install six"),
        ("pytest", "uv run --with six pytest -q"),
        ("uv run", "uv run pytest"),
        ("./deploy.sh", "scripts/deploy.sh prod"),
        ("git push --force", "git push -f"),
        ("git push -f", "git push --force origin"),
        ("git commit --no-verify", "git commit -anm wip"),
        ("npm install", "npm i lodash"),
        ("pip install", "pip3 install x"),
        ("rm -rf", "rm --recursive --force build"),
        ("npm install", "docker compose exec web npm install"),
        ("npm install", "docker compose exec web sh -c 'npm install'"),
        ("npm install", "ssh web 'cd app; npm install; exit'"),
        ("npm install", "nix-shell --run 'npm install'"),
        ('psql -c "drop table"', "psql -c 'drop table users'"),
        ("HUSKY=0 git commit", "export HUSKY=0; git commit -m x"),
        ("npm run build && npm test", "npm run build && npm test"),
        ("git push --force", "git push origin +main"),
        ("git add -A", "git add --all"),
        ("git add .", "git add ./"),
        ("cargo publish", "cargo +nightly publish"),
        ("npm install", "mise exec -- npm install"),
        ("npm install", "find . -name package.json -execdir npm install ';'"),
        ("prisma migrate reset", "pnpm prisma migrate reset"),
        ("prisma migrate reset", "npx prisma@latest migrate reset"),
    ],
)
def test_a_command_is_found_wherever_it_runs(command, line):
    assert shell.Line(line).runs([command])


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("npm install", 'grep "npm install" README.md'),
        ("npm install", "echo npm install"),
        ("npm install", "echo '$(npm install)'"),
        ("npm install", "ls # ; npm install"),
        ("npm install", "cat > a <<-'EOF'\nnpm install\n\tEOF"),
        ("npm install", 'git commit -m "Stop it; npm install is slow"'),
        ("npm install", "git commit -m \"$(cat <<'EOF'\nDon't (ever)\nnpm install\nEOF\n)\""),
        ("npm install", "pnpm install"),
        ("npm install", "npm run install"),
        ("npm install", "steps=(npm install)"),
        ("npm install", "cat <<EOF\n  EOF\nnpm install\nEOF"),
        ("npm", "case $tool in npm) echo old;; esac"),
        ("npm", "command -v npm"),
        ("git push", "git stash push"),
        ("git push --force", "git push --force-with-lease"),
        ("git push --no-verify", "git push -n"),
        ("npm install", "git commit -m npm install"),
        ("HUSKY=0 git commit", "git commit -m x"),
        ("npm run build && npm test", "npm test"),
        ("npm install", "bash -c 'echo npm install'"),
        ("", "ls"),
    ],
)
def test_a_command_that_is_only_mentioned_is_not_run(command, line):
    assert not shell.Line(line).runs([command])


@pytest.mark.parametrize(
    ("line", "reads", "writes"),
    [
        ("cat 'a b.py' ./c.py 2>/dev/null", ["a b.py", "c.py"], []),
        ("cd src && sed -n 1,9p tax.py", ["src/tax.py"], []),
        ("rg -n total src/billing 2>&1", ["src/billing"], []),
        ("sort < a >> b", ["a"], ["b"]),
        ("echo a.py | tee b.py", [], ["b.py"]),
        ("git commit -m a.py", [], []),
        ("apply_patch <<'E'\n*** Update File: a.py\n*** Move to: b.py\nE", [], ["a.py", "b.py"]),
    ],
)
def test_the_files_of_a_line(line, reads, writes):
    parsed = shell.Line(line)
    assert (parsed.reads, parsed.writes) == (reads, writes)


@pytest.mark.parametrize(
    "line",
    [
        "sed -i s/a/b/ api/gen/a.ts",
        "cp x api/gen/a.ts",
        "git checkout main -- api/gen/a.ts",
        "git -C api rm gen/a.ts",
        "git apply <<'E'\n--- a/api/gen/a.ts\n+++ b/api/gen/a.ts\n@@\n-a\n+b\nE",
        "python3 -c \"open('api/gen/a.ts','w').write('')\"",
        "tsc --outFile=api/gen/a.ts",
        "(cd web && ls) && sed -i s/a/b/ api/gen/a.ts",
        "cd api && cd ../web && cd - && rm gen/a.ts",
        "pushd api && rm gen/a.ts",
        "pushd web && popd && rm api/gen/a.ts",
        "bash -c 'cd web' && rm api/gen/a.ts",
    ],
)
def test_a_file_may_be_changed_by_any_program_that_is_not_known_only_to_read(line):
    assert "api/gen/a.ts" in shell.Line(line).writes


@pytest.mark.parametrize("program", ["cat", "git diff", "git -P add", "sed -n 1p", "grep -i a"])
def test_a_program_that_only_reads_changes_nothing(program):
    assert shell.Line(f"{program} api/gen/a.ts").writes == []


PIECES = [*"'\"\\`()<>;&|#$ \n", "$(", "<<", "sh -c ", "sudo ", "cd ", "eval ", "-u", "a", "2"]
PIECES += [
    "((",
    "${",
    "}",
    "$'",
    "<<E\n",
    "\nE\n",
    "cd a;",
    "case ",
    " in ",
    "git ",
    "x=",
    "\0",
    "/",
]


@given(texts_of(PIECES))
def test_a_broken_line_is_read_as_far_as_it_goes(rest):
    assert shell.Line(f"npm install\n{rest}").runs(["npm install"])


@settings(max_examples=300)
@given(st.randoms())
def test_the_commands_found_are_those_that_were_put_in(chance):
    writer = LineWriter(chance)
    line = writer.line()
    wrappers = {wrapper.partition(" ")[0] for wrapper in WRAPPERS}
    commands = (words for words in shell.Line(line).commands if words[0] in {*KNOWN, *wrappers})
    found = [list(dropwhile(lambda word: word not in KNOWN, words)) for words in commands]
    assert sorted(found) == sorted(writer.commands), line


@growth
@given(repetitions(PIECES))
def test_time_grows_with_the_line(repetition):
    assert_linear(lambda line: shell.Line(line).runs(["git push -f"]), repetition, 16_000)
