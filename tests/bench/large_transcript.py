"""A long, seeded Claude Code session in the proportions of real ones.

A prompt is followed by about six tool calls, two thoughts and three messages. Most bytes are tool
results, which the client writes twice. One call in twelve fails; one prompt in eight sets a rule.
"""

import random
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.capture.sessions import to_lines

_AREAS = ["billing", "search", "checkout", "export", "login", "upload", "catalog", "shipping"]
_PARTS = ["cache", "parser", "queue", "schema", "client", "router", "worker", "index", "token"]
_CHOICES = ["SQLite", "Redis", "polling", "webhooks", "protobuf", "cron", "batching", "gzip"]
_REQUESTS = [
    "Can you look at why the {thing} is slow when there are more than {n} rows?",
    "add a test for the {thing}, the empty case too",
    "ok, go ahead",
    "The {thing} still fails for me on `{file}`. Have another look and run the tests after.",
    "What does `{name}` do, and who calls it?",
    "commit this and push",
]
_RULES = [
    "Never call the {thing} from `{file}`; always go through `{name}`.",
    "We decided on {choice} for the {thing} because it has to handle {n} requests a second.",
    "No, don't use {choice} in the {thing}. We tried it and it broke under load.",
]
_SENTENCES = [
    "Let me read `{file}` to see how the {thing} is set up.",
    "The {thing} builds its key from the first {n} characters, so `{name}` sees each row once.",
    "I changed `{name}` to return early when the list is empty.",
    "All {n} tests pass now, and the linter has nothing to say.",
    "There are two callers of `{name}`, and only the one in `{file}` passes a timeout.",
    "That leaves the {thing} — it doesn't depend on this change, so I have not touched it.",
    "The failure comes from the fixture, which creates the {thing} before the settings load.",
    "See https://docs.example.com/{name} for the options that {choice} takes.",
    "\n\n- **{thing}**: `{name}` now checks its input in `{file}`\n",
]
_CODE = [
    "def {name}(rows, limit={n}):",
    '    """Return the rows that the {thing} has not seen yet."""',
    '    log.debug("{thing}: %d rows", len(rows))',
    '    if not settings["{name}"]:',
    "        return [row for row in rows if row.total > {n}]",
    "",
    "{file}:{n}: in {name}",
]
_COMMANDS = [
    "pytest {file} -q",
    "git diff --stat",
    "grep -rn '{name}' src | head -{n}",
    "git add {file} && git commit -m 'Check the input of the {thing}'",
]


def write_large(path, megabytes, *, session="large", cwd="/home/dev/shop", append=False):
    """Write at least `megabytes` million bytes, or add as many, and return the path."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    start = path.stat().st_size if append else 0
    writer = _Session(session, str(cwd), start)
    with path.open("ab" if append else "wb") as file:
        while file.tell() - start < megabytes * 1e6:
            file.write(to_lines(writer.exchange(file.tell())))
    return path


class _Session:
    def __init__(self, session, cwd, seed):
        self.session, self.cwd = session, cwd
        self.random = random.Random(seed)
        self.code = [self.fill(_CODE) for _ in range(3000)]
        self.parent = self.time = None

    def exchange(self, offset):
        """The records of one prompt. They follow the ones before in time, also after an append."""
        chance = self.random.random
        self.time = datetime(2026, 1, 5, 9, tzinfo=UTC) + timedelta(milliseconds=offset)
        prompt = self.fill(_RULES if chance() < 1 / 8 else _REQUESTS)
        yield {"type": "last-prompt", "lastPrompt": prompt, "sessionId": self.session}
        yield self.user(prompt, origin={"kind": "human"}, promptSource="typed")
        for _ in range(self.random.randint(0, 12)):
            if chance() < 1 / 3:
                thought = {"thinking": self.prose(4), "signature": self.random.randbytes(400).hex()}
                yield self.assistant({"type": "thinking", **thought})
            if chance() < 1 / 3:
                yield self.assistant({"type": "text", "text": self.prose(2)})
            yield from self.tool()
        yield self.assistant({"type": "text", "text": self.prose(self.random.randint(2, 18))})
        yield self.record(type="system", subtype="turn_duration", durationMs=41000)

    def tool(self):
        name = self.random.choice(["Bash", "Bash", "Read", "Read", "Edit"])
        file, call_id = self.fill([f"{self.cwd}/{{file}}"]), f"toolu_{self.id()[-12:]}"
        output = self.lines(min(2000, int(self.random.lognormvariate(3.6, 1.2))))
        given = {"file_path": file}
        if name == "Bash":
            given = {"command": self.fill(_COMMANDS), "description": "Check the change"}
            result = {"content": output, "is_error": False}
            details = {"stdout": output, "stderr": "", "interrupted": False}
        elif name == "Read":
            result = {"content": output.replace("\n", "\n    12→")}
            details = {"type": "text", "file": {"filePath": file, "content": output}}
        else:
            given |= {"old_string": self.lines(6), "new_string": self.lines(10)}
            result = {"content": f"The file {file} has been updated."}
            patch = [{"oldStart": 12, "newStart": 12, "lines": self.lines(16).split("\n")}]
            details = given | {"originalFile": output, "structuredPatch": patch}
        if self.random.random() < 1 / 12:
            details = f"Exit code 1\n{output[:4000]}\nAssertionError: expected 3 rows"
            result = {"content": details, "is_error": True}
        yield self.assistant({"type": "tool_use", "id": call_id, "name": name, "input": given})
        block = {"tool_use_id": call_id, "type": "tool_result", **result}
        yield self.user([block], toolUseResult=details)

    def user(self, content, **fields):
        return self.record(type="user", message={"role": "user", "content": content}) | fields

    def assistant(self, block):
        cache = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 1153}
        usage = {"input_tokens": 3, "cache_read_input_tokens": 54555, "output_tokens": 176}
        usage |= {"cache_creation": cache, "service_tier": "standard", "speed": "standard"}
        message = {"id": f"msg_{self.id()[-12:]}", "type": "message", "role": "assistant"}
        message |= {"model": "claude", "content": [block], "stop_reason": None, "usage": usage}
        return self.record(message=message, requestId=f"req_{self.id()[-12:]}", type="assistant")

    def record(self, **fields):
        parent, self.parent = self.parent, self.id()
        self.time += timedelta(milliseconds=200)
        return {
            "parentUuid": parent,
            "isSidechain": False,
            **fields,
            "uuid": self.parent,
            "timestamp": self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "userType": "external",
            "cwd": self.cwd,
            "sessionId": self.session,
            "version": "2.1.358",
            "gitBranch": "main",
        }

    def id(self):
        return str(uuid.UUID(int=self.random.getrandbits(128)))

    def lines(self, count):
        return "\n".join(self.random.choices(self.code, k=count))

    def prose(self, sentences):
        return " ".join(self.fill(_SENTENCES) for _ in range(sentences))

    def fill(self, templates):
        pick = self.random.choice
        area, part = pick(_AREAS), pick(_PARTS)
        return pick(templates).format(
            thing=f"{area} {part}",
            file=f"src/{area}/{pick(_PARTS)}.py",
            name=f"load_{pick(_AREAS)}_{part}",
            choice=pick(_CHOICES),
            n=self.random.randint(2, 500),
        )
