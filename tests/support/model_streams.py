"""A whole reply of each model protocol, cut into the events that stream it."""

import json
import struct
from zlib import crc32

OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "code": 503, "message": "Overloaded"}}


def frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def aws_frame(event):
    """AWS's binary framing: two lengths, their checksum, the headers, the payload, and a checksum of it all."""
    if event is OVERLOADED:
        payload, fields = (
            event["error"],
            {":message-type": "exception", ":exception-type": "serviceUnavailableException"},
        )
    else:
        [(name, payload)] = event.items()
        fields = {":message-type": "event", ":event-type": name}
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())
        for name, value in (fields | {":content-type": "application/json"}).items()
    )
    content = headers + json.dumps(payload).encode()
    lengths = struct.pack(">II", len(content) + 16, len(headers))
    message = lengths + struct.pack(">I", crc32(lengths)) + content
    return message + struct.pack(">I", crc32(message))


def _pieces(text):
    size = len(text) // 8 + 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def chat_completions(whole):
    [choice] = whole["choices"]
    message, base = choice["message"], whole | {"object": "chat.completion.chunk", "usage": None}
    deltas = [{"role": "assistant"}]
    deltas += [{key: piece} for key in ("reasoning_content", "content") for piece in _pieces(message.get(key, ""))]
    deltas += [{"tool_calls": [call | {"index": n}]} for n, call in enumerate(message.get("tool_calls", []))]
    for delta in deltas:
        yield base | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield base | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield base | {"choices": [], "usage": whole["usage"]}


def responses(whole):
    begun = whole | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield {"type": "response.created", "response": begun}
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        for piece in _pieces(item.get("arguments", "")):
            yield {"type": "response.function_call_arguments.delta", "delta": piece, **place}
        for part in item.get("content", []):
            for piece in _pieces(part["text"]):
                yield {"type": "response.output_text.delta", "content_index": 0, "delta": piece, **place}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{whole['status']}", "response": whole}


def anthropic(whole):
    usage = whole["usage"]
    begun = whole | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": begun}
    for index, block in enumerate(whole["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty = {"input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": each} for each in _pieces(json.dumps(block["input"]))
            ]
        else:
            empty, deltas = {kind: ""}, [{"type": f"{kind}_delta", kind: each} for each in _pieces(block[kind])]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def google(whole):
    [candidate] = whole["candidates"]
    for part in candidate["content"]["parts"]:
        for piece in [part | {"text": each} for each in _pieces(part["text"])] if "text" in part else [part]:
            yield {"candidates": [{"content": {"role": "model", "parts": [piece]}}]}
    yield whole | {"candidates": [candidate | {"content": {"role": "model", "parts": [{"text": ""}]}}]}


def bedrock(whole):
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(whole["output"]["message"]["content"]):
        place = {"contentBlockIndex": index}
        if call := block.get("toolUse"):
            yield {
                "contentBlockStart": place | {"start": {"toolUse": {key: call[key] for key in ("toolUseId", "name")}}}
            }
            deltas = [{"toolUse": {"input": each}} for each in _pieces(json.dumps(call["input"]))]
        elif thought := block.get("reasoningContent", {}).get("reasoningText"):
            deltas = [{"reasoningContent": {key: thought[key]}} for key in ("text", "signature")]
        else:
            deltas = [{"text": each} for each in _pieces(block["text"])]
        for delta in deltas:
            yield {"contentBlockDelta": place | {"delta": delta}}
        yield {"contentBlockStop": place}
    yield {"messageStop": {"stopReason": whole["stopReason"]}}
    yield {"metadata": {key: whole[key] for key in ("usage", "metrics")}}
