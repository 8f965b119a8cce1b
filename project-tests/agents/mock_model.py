"""A model server on loopback that has an agent do a fixed task, one tool call a turn.

It speaks the streaming APIs of Anthropic, OpenAI (responses and chat) and Gemini.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = "The task is finished."


class MockModel(ThreadingHTTPServer):
    """Makes the calls, each a tool's name and its arguments, and keeps what the agent sent."""

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls = calls
        self.results = []
        self.headers_seen = []
        self.bodies_seen = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, request, results):
        """Returns None when the task is done, and for side requests such as one for a title."""
        if json.dumps(self.calls[-1][0]) not in json.dumps(request.get("tools", [])):
            return None
        self.results = [json.dumps(result) for result in results]
        return self.calls[len(results)] if len(results) < len(self.calls) else None

    def handle_error(self, request, address):
        """Agents drop their connections when they exit."""


def anthropic(model, request):
    blocks = [b for m in request["messages"] if isinstance(m["content"], list) for b in m["content"]]
    results = [b for b in blocks if b["type"] == "tool_result"]
    call = model.next_call(request, results)
    usage = {"input_tokens": 1, "output_tokens": 1}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    message = {"id": f"msg_{len(results)}", "type": "message", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": {**message, "model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(model, request):
    results = [item for item in request["input"] if item.get("type") == "function_call_output"]
    call = model.next_call(request, results)
    if call:
        item = {"type": "function_call", "call_id": f"call_{len(results)}", "name": call[0]}
        item["arguments"] = json.dumps(call[1])
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
    response = {"id": f"resp_{len(results)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat(model, request):
    results = [message for message in request["messages"] if message["role"] == "tool"]
    call = model.next_call(request, results)
    delta = {"role": "assistant", "content": DONE}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        tool = {"index": 0, "id": f"call_{len(results)}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [tool]}
    chunk = {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    return [{**chunk, "choices": [{"index": 0, "delta": delta}]}, {**chunk, "choices": [end]}]


def gemini(model, request):
    parts = [part for content in request["contents"] for part in content["parts"]]
    call = model.next_call(request, [part for part in parts if "functionResponse" in part])
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": DONE}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {"/messages": anthropic, "/responses": responses, "/completions": chat, ":streamGenerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.headers_seen.append(str(self.headers))
        # After this code Codex gives up its WebSocket at once.
        self.reply(426 if self.headers["Upgrade"] else 404, "application/json", "{}")

    def do_POST(self):
        body = self.read_body().decode(errors="replace")
        self.server.headers_seen.append(str(self.headers))
        self.server.bodies_seen.append(body)
        for ending, api in APIS.items():
            if self.path.split("?")[0].endswith(ending):
                events = api(self.server, json.loads(body))
                lines = [("event: %s\n" % e["type"] if "type" in e else "") + "data: " + json.dumps(e) for e in events]
                lines += ["data: [DONE]"] if api is chat else []
                return self.reply(200, "text/event-stream", "\n\n".join(lines) + "\n\n")
        return self.reply(404, "application/json", "{}")

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def reply(self, code, kind, text):
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *unused):
        pass
