"""A model that follows a script and records what it was sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.clients.rig import protocols
from tests.clients.rig.steps import say


class ScriptedModel:
    """Serves on a listening socket, which may belong to another network namespace."""

    def __init__(self, listener):
        self.requests = []
        # For each request: its path's first part, which stands for a provider, and its key.
        self.logins = []
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._script = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket = listener
        self._server.model = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def on(self, phrase, *steps):
        """When the newest prompt holds `phrase`, take these steps, one for each tool result."""
        self._script[phrase] = steps

    def heard(self, text):
        """Whether any request since `requests.clear()` held this text."""
        return json.dumps(text)[1:-1] in json.dumps(self.requests)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def next_step(self, conversation):
        results = 0
        for who, text in reversed(list(conversation)):
            if who == "model":
                break
            results += who == "tool"
            for phrase, steps in self._script.items():
                if who == "user" and phrase in text:
                    return steps[min(results, len(steps) - 1)]
        return say("Noted.")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(404, "{}")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        path = self.path.partition("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            return self._send(200, json.dumps({"input_tokens": 100, "totalTokens": 100}))
        for end, protocol in protocols.BY_PATH_END.items():
            if path.endswith(end):
                return self._answer(protocol, body, streamed=end != ":generateContent")
        return self._send(404, "{}")

    def _answer(self, protocol, body, streamed):
        self.server.model.requests.append(body)
        key = self.headers.get("x-api-key") or self.headers.get("x-goog-api-key")
        self.server.model.logins.append(
            (self.path.split("/")[1], key or self.headers.get("authorization"))
        )
        step = self.server.model.next_step(protocol.conversation(body))
        if step.action == "fail":
            error = {"type": "error", "error": {"code": step.data["status"], "message": step.text}}
            return self._send(step.data["status"], json.dumps(error), **step.data["headers"])
        events = protocol.events(body, step)
        if not streamed:
            return self._send(200, json.dumps(events[0]))
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        return self._send(200, stream, content_type="text/event-stream")

    def _send(self, status, text, **headers):
        data = text.encode()
        self.send_response(status)
        headers = {"content_type": "application/json", "content_length": len(data), **headers}
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
