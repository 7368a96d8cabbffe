"""A model endpoint on loopback that answers as it is told, and what the tests send it."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import tomli_w

from mneia_tui.base import settings
from mneia_tui.capture.extractors.interface import Passage
from mneia_tui.capture.extractors.routes import choose_extractor
from mneia_tui.errors import ExtractorError
from mneia_tui.transcripts.turn import Turn

RULE = "Never store money as floats in this repo."


def item(quote=RULE, title="Never store money as floats", turn=1, **fields):
    evidence = [{"turn": turn, "quote": quote}]
    shape = {"kind": "constraint", "title": title, "body": "", "ask": True}
    return {**shape, "evidence": evidence, **fields}


def found(*items, withdrawn=()):
    return {"items": list(items), "withdrawn": list(withdrawn)}


def turns(*texts, prefix="t"):
    """The person and the assistant in turn."""
    roles = ("user", "assistant")
    return [Turn(f"{prefix}{n}", roles[n % 2], "message", text) for n, text in enumerate(texts)]


def configure(**table):
    path = Path(settings.path())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomli_w.dumps({"extractor": table}))


def read(passage=None, spent_before=0, **options):
    """Run the configured extractor: the parts that it yielded, and the error that stopped it."""
    parts = []

    def spent():
        used = [part.usage for part in parts if part.usage]
        return spent_before + sum(usage.tokens_in + (usage.tokens_out or 0) for usage in used)

    try:
        extractor = choose_extractor(spent_today=spent, **options)
        for part in extractor.extract(passage or Passage(turns(RULE))):
            parts.append(part)
    except ExtractorError as error:
        return parts, error
    return parts, None


def covered(parts):
    return sum(part.covered for part in parts)


def titles(parts):
    return [candidate.title for part in parts for candidate in part.candidates]


@dataclass
class Says:
    """A model's answer, put in the envelope of whichever protocol asked."""

    answer: object
    ending: str = "done"
    usage: bool = True


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def error(status, message, code=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, {"error": {"message": message, "code": code}}, headers)


HANG, HANG_UP, TRICKLE = "hang", "hang up", "trickle"


@dataclass
class Heard:
    path: str
    headers: dict
    body: dict

    @property
    def data(self):
        return json.loads(self.body["messages"][-1]["content"])


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.heard = []
        self.closing = threading.Event()
        self.will(Says(found()))
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def will(self, *replies):
        """Reply in this order, then as the last. A function is called with the request."""
        self.replies = list(replies)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        heard = Heard(self.path, {name.lower(): v for name, v in self.headers.items()}, body)
        self.server.heard.append(heard)
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(heard) if callable(reply) else reply
        if reply == HANG:
            self.server.closing.wait(30)
        elif reply == TRICKLE:
            self._trickle()
        elif isinstance(reply, Says):
            self._send(Raw(200, _envelope(self.path, reply)))
        elif reply != HANG_UP:
            self._send(reply)

    def _send(self, raw):
        data = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        for name, value in {"content-length": len(data), **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(data)

    def _trickle(self):
        self.send_response(200)
        self.end_headers()
        with suppress(ConnectionError):
            while not self.server.closing.wait(0.1):
                self.wfile.write(b"\n")

    def log_message(self, *_):
        pass


def _envelope(path, says):
    text = says.answer if isinstance(says.answer, str) else json.dumps(says.answer)
    if path.endswith("/messages"):
        ending = {"done": "end_turn", "cut": "max_tokens", "refused": "refusal"}[says.ending]
        content = [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": text}]
        reply = {"content": content, "stop_reason": ending}
        usage = {"input_tokens": 700, "cache_read_input_tokens": 200, "output_tokens": 50}
    else:
        ending = {"done": "stop", "cut": "length", "refused": "content_filter"}[says.ending]
        reply = {"choices": [{"message": {"content": text}, "finish_reason": ending}]}
        usage = {"prompt_tokens": 900, "completion_tokens": 50}
    return {"model": "small", **reply, **({"usage": usage} if says.usage else {})}
