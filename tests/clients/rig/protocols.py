"""The clients' three wire protocols: reading a conversation, and writing one step as a reply.

A conversation is a list of (who, text), oldest first, where who is "user", "model" or "tool".
"""

import json
import uuid

TOKENS_IN, TOKENS_OUT = 100, 10


def _id(prefix):
    return prefix + uuid.uuid4().hex[:20]


def _text(step):
    return json.dumps(step.data) if step.action == "structured" else step.text


class Anthropic:
    @staticmethod
    def conversation(body):
        for message in body.get("messages", []):
            content = message["content"]
            blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
            for block in blocks:
                if block["type"] == "tool_result":
                    yield "tool", ""
                elif block["type"] == "text" and message["role"] != "system":
                    yield "user" if message["role"] == "user" else "model", block["text"]

    @staticmethod
    def events(body, step):
        tools = [tool.get("name") for tool in body.get("tools", [])]
        task = {"prompt": step.text, "description": "Help"}
        shell, agent, server = "Bash", "Agent", "mcp__mneia__"
        if "view" in tools:  # Copilot CLI
            shell, agent, server = "bash", "task", "mneia-"
            task |= {"name": "help", "agent_type": "explore"}
        elif "read" in tools:  # OpenCode
            shell, agent, server = "bash", "task", "mneia_"
            task |= {"subagent_type": "general"}
        name, arguments = {
            "shell": (shell, {"command": step.text, "description": "Run a command"}),
            "delegate": (agent, task),
            "mcp": (f"{server}{step.text}", step.data),
            "structured": ("StructuredOutput" if "StructuredOutput" in tools else None, step.data),
        }.get(step.action, (None, None))
        if name and tools:
            block = {"type": "tool_use", "id": _id("toolu_"), "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": _text(step)}
        message = {
            "id": _id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": body.get("model"),
            "content": [],
            "stop_reason": None,
            "usage": {"input_tokens": TOKENS_IN, "output_tokens": 1},
        }
        end = {"stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn"}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": end, "usage": {"output_tokens": TOKENS_OUT}},
            {"type": "message_stop"},
        ]


class Responses:
    @staticmethod
    def conversation(body):
        for item in body.get("input", []):
            kind = item.get("type", "message")
            if kind.endswith("_output"):
                yield "tool", ""
            elif kind == "message" and item.get("role") != "developer":
                for part in item["content"]:
                    yield "model" if item["role"] == "assistant" else "user", part.get("text", "")

    @classmethod
    def events(cls, body, step):
        response = {"id": _id("resp_")}
        usage = {
            "input_tokens": TOKENS_IN,
            "output_tokens": TOKENS_OUT,
            "total_tokens": TOKENS_IN + TOKENS_OUT,
        }
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": cls._item(body, step)},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ]

    @staticmethod
    def _item(body, step):
        if step.action == "delegate":
            arguments = json.dumps(
                {"task_name": "help", "message": step.text, "fork_turns": "none"}
            )
            call = {"id": _id("fc_"), "call_id": _id("call_"), "arguments": arguments}
            return {
                **call,
                "type": "function_call",
                "name": "spawn_agent",
                "namespace": "collaboration",
            }
        if step.action not in ("shell", "mcp"):
            content = [{"type": "output_text", "text": _text(step)}]
            return {"type": "message", "id": _id("msg_"), "role": "assistant", "content": content}
        is_shell = step.action == "shell"
        arguments = json.dumps({"cmd": step.text} if is_shell else step.data)
        call = {"id": _id("fc_"), "call_id": _id("call_")}
        if "tools" not in body:  # Codex's default model calls its tools from JavaScript.
            name = "exec_command" if is_shell else f"mcp__mneia__{step.text}"
            script = f"text(await tools.{name}({arguments}))"
            return {**call, "type": "custom_tool_call", "name": "exec", "input": script}
        target = {"name": step.text, "namespace": "mcp__mneia"}
        target = {"name": "exec_command"} if is_shell else target
        return {**call, **target, "type": "function_call", "arguments": arguments}


class Gemini:
    @staticmethod
    def conversation(body):
        for content in body.get("contents", []):
            for part in content.get("parts", []):
                if "functionResponse" in part:
                    yield "tool", ""
                elif "text" in part:
                    yield "user" if content.get("role") == "user" else "model", part["text"]

    @staticmethod
    def events(body, step):
        call = {
            "shell": {"name": "run_shell_command", "args": {"command": step.text}},
            "mcp": {"name": f"mcp_mneia_{step.text}", "args": step.data},
        }.get(step.action)
        part = {"functionCall": call} if call and body.get("tools") else {"text": _text(step)}
        usage = {
            "promptTokenCount": TOKENS_IN,
            "candidatesTokenCount": TOKENS_OUT,
            "totalTokenCount": TOKENS_IN + TOKENS_OUT,
        }
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"candidates": [candidate], "usageMetadata": usage}]


BY_PATH_END = {
    "/messages": Anthropic,
    "/responses": Responses,
    ":streamGenerateContent": Gemini,
    ":generateContent": Gemini,
}
