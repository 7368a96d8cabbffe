"""What the scripted model can do with one request."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    action: str
    text: str = ""
    data: dict = field(default_factory=dict)


def say(text):
    return Step("say", text)


def shell(command):
    return Step("shell", command)


def delegate(task):
    """Start a subagent."""
    return Step("delegate", task)


def mcp(tool, **arguments):
    """Call a tool of the MCP server named mneia."""
    return Step("mcp", tool, arguments)


def structured(answer):
    """Answer with JSON, in whichever way the client asked for it."""
    return Step("structured", data=answer)


def fail(status, message, **headers):
    return Step("fail", message, {"status": status, "headers": headers})
