"""A scripted model on loopback that speaks the OpenAI, Anthropic, Google and Bedrock protocols. Needs no pytest.

    with ModelServer(lambda prompt: {"findings": []}) as server:
        ...  # assay review --model openai:gpt-4o --base-url {server.base_url}

The script gets all the text of the conversation, and returns text, a dict (sent as JSON), a `Say` or a `Fail`.
The reply is streamed if the request asks for that.
"""

import json
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support import model_streams


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Tool calls, as name and arguments."""
    reasoning: str = ""
    cut_off: bool = False
    input_tokens: int | None = None
    pause: float = 0
    """Seconds between the events of a stream."""
    breaks: str | None = None
    """Halfway, the stream `ends` in good order, `drops`, `stalls` or `errs`. Or it `drops at the end`."""


@dataclass
class Fail:
    status: int
    message: str = "failed"
    headers: dict = field(default_factory=dict)
    body: bytes | None = None


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return "\n".join(_texts(self.body.get("messages") or self.body.get("contents") or self.body.get("input")))

    @property
    def cap(self):
        """The limit on the reply, in any protocol."""
        fields = self.body | self.body.get("generationConfig", {}) | self.body.get("inferenceConfig", {})
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens")
        return next((fields[name] for name in names if name in fields), None)

    @property
    def is_streamed(self):
        return bool(self.body.get("stream")) or ":streamGenerateContent" in self.path or "/converse-stream" in self.path


def in_turn(*replies):
    """A script that gives these replies in order, and then repeats the last."""
    remaining = list(replies)
    return lambda _: remaining.pop(0) if len(remaining) > 1 else remaining[0]


class ModelServer:
    def __init__(self, script=lambda _: {"findings": []}, latency=0, tls=None):
        self.script, self.latency = script, latency
        self.requests = []
        self.streams = True
        """False for a server that ignores a request to stream."""
        self.ollama = lambda path, body: (404, "404 page not found")
        """Gives the status and the JSON for a path of Ollama's own API."""
        self.one_at_a_time = nullcontext()
        """A lock, for a server that queues its requests."""
        self.closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.base_url = f"{self.url}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._as_ollama(None)

    def _as_ollama(self, body):
        status, content = self.server.model.ollama(self.path, body)
        self._send(status, json.dumps(content).encode(), {})

    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if urlsplit(self.path).path.endswith(("/api/show", "/api/generate")):
            return self._as_ollama(body)
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        model.requests.append(request)
        with model.one_at_a_time:
            return self._answer(request)

    def _answer(self, request):
        model, body = self.server.model, request.body
        model.closed.wait(model.latency)
        reply = model.script(request.prompt)
        if isinstance(reply, Fail):
            error = {"type": "error", "error": {"code": reply.status, "type": "error", "message": reply.message}}
            return self._send(reply.status, reply.body or json.dumps(error).encode(), reply.headers)
        if not isinstance(reply, Say):
            reply = Say(reply if isinstance(reply, str) else json.dumps(reply))
        render = _protocol_of(request)
        tokens = len(request.prompt) // 4 if reply.input_tokens is None else reply.input_tokens
        whole = render(reply, body.get("model", "claude"), tokens, len(reply.text) // 4)
        if request.is_streamed and model.streams:
            return self._stream(list(_EVENTS[render](whole)), reply)
        return self._send(200, json.dumps(whole).encode(), {})

    def _stream(self, events, say):
        closed = self.server.model.closed
        if say.breaks and say.breaks != "drops at the end":
            events = events[: len(events) // 2] + ([model_streams.OVERLOADED] if say.breaks == "errs" else [])
        is_bedrock = "messageStart" in events[0]
        frames = list(map(model_streams.aws_frame if is_bedrock else model_streams.frame, events))
        if "choices" in events[0] and not say.breaks:
            frames.append(b"data: [DONE]\n\n")
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header(
                "Content-Type", "application/vnd.amazon.eventstream" if is_bedrock else "text/event-stream"
            )
            if (say.breaks or "").startswith("drops"):
                self.send_header("Content-Length", str(sum(map(len, frames)) + 1))
            self.end_headers()
            for frame in frames if say.pause else [b"".join(frames)]:
                self.wfile.write(frame)
                closed.wait(say.pause)
            if say.breaks == "stalls":
                closed.wait()

    def _send(self, status, content, headers):
        with suppress(ConnectionError):  # The client gave up.
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def _protocol_of(request):
    path = urlsplit(request.path).path
    if "contents" in request.body:
        return _google
    if path.endswith("/messages") or "anthropic_version" in request.body:
        return _anthropic
    return _bedrock if "/converse" in path else _responses if path.endswith("/responses") else _openai


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key in ("content", "text", "parts", "functionResponse", "response", "return_value", "output", "toolResult"):
            yield from _texts(value.get(key))


def _openai(say, model, read, written):
    message = {"role": "assistant", "content": say.text}
    if say.reasoning:
        message["reasoning_content"] = say.reasoning
    if say.calls:
        message["tool_calls"] = [
            {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(say.calls)
        ]
    finish = "length" if say.cut_off else "tool_calls" if say.calls else "stop"
    return {
        "id": "chat",
        "object": "chat.completion",
        "created": 1,
        "provider": "Loopback",  # OpenRouter names the company that served the request.
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _responses(say, model, read, written):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    text = {"type": "output_text", "text": say.text, "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    calls = [
        {"type": "function_call", "id": f"fc_{n}", "call_id": f"call_{n}", "name": name, "arguments": json.dumps(given)}
        for n, (name, given) in enumerate(say.calls)
    ]
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if say.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if say.cut_off else None,
        "output": [thought, *([message] if say.text else []), *calls],
        "usage": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    }


def _anthropic(say, model, read, written):
    content = [{"type": "thinking", "thinking": say.reasoning, "signature": "s"}] if say.reasoning else []
    content += [{"type": "text", "text": say.text}] if say.text else []
    content += [
        {"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": arguments}
        for n, (name, arguments) in enumerate(say.calls)
    ]
    return {
        "id": "message",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn",
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _google(say, _, read, written):
    parts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
    parts += [{"text": say.text}] if say.text else []
    parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in say.calls]
    finish = "MAX_TOKENS" if say.cut_off else "STOP"
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written, "totalTokenCount": read + written},
    }


def _bedrock(say, _, read, written):
    thought = {"reasoningContent": {"reasoningText": {"text": say.reasoning, "signature": "s"}}}
    content = ([thought] if say.reasoning else []) + ([{"text": say.text}] if say.text else [])
    content += [
        {"toolUse": {"toolUseId": f"tooluse_{n}", "name": name, "input": arguments}}
        for n, (name, arguments) in enumerate(say.calls)
    ]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn",
        "usage": {"inputTokens": read, "outputTokens": written, "totalTokens": read + written},
        "metrics": {"latencyMs": 1},
    }


_EVENTS = {
    _bedrock: model_streams.bedrock,
    _openai: model_streams.chat_completions,
    _responses: model_streams.responses,
    _anthropic: model_streams.anthropic,
    _google: model_streams.google,
}
