"""Checks REST requests and replies against GitHub's OpenAPI description."""

import json
from functools import cache, lru_cache

from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

from tests.support.github import schemas

ERROR = {"$ref": "#/components/schemas/basic-error"}
# Where GitHub sends null although its description says otherwise.
ALSO_NULL = [
    ("pull-request", "head", "repo"),  # a deleted fork
    ("pull-request-simple", "head", "repo"),
    ("pull-request-review-comment", "line"),  # an outdated thread
    ("pull-request-review-comment", "position"),
]


@cache
def description():
    return Description(json.loads(schemas.trimmed("json").read_text(encoding="utf-8")))


class Description:
    def __init__(self, document):
        self.operations, self.components = document["operations"], document["components"]
        for name, *path in ALSO_NULL:
            schema = self.components[f"#/components/schemas/{name}"]
            for step in path:
                schema = schema["properties"][step]
            schema["nullable"] = True
        # It says that an installation's account is both a user and an enterprise, and means either.
        account = self.components["#/components/schemas/installation"]["properties"]["account"]
        account["anyOf"] = account.pop("allOf")
        self._validators = {}
        # Tests repeat the same replies, and validating is slow.
        self._reply_problems = lru_cache(maxsize=256)(self._reply_problems)

    def check_request(self, route, request):
        name = f"{route.method} {route.template}"
        operation, problems = self.operations[name], []
        parameters = [self._follow(parameter) for parameter in operation.get("parameters", [])]
        known = {parameter["name"]: parameter["schema"] for parameter in parameters if parameter["in"] == "query"}
        for key, text in request.query.items():
            if key not in known:
                problems.append(f"unknown query parameter {key}")
                continue
            value = int(text) if text.isdigit() and known[key].get("type") == "integer" else text
            problems += self._problems((name, key), known[key], value, f"query parameter {key}")
        body = operation.get("requestBody")
        if body and (request.body or body.get("required")):
            schema = body["content"]["application/json"]["schema"]
            problems += self._problems(name, schema, request.json, "request", closed=True)
        elif request.json:
            problems.append("this operation takes no body")
        return problems

    def check_reply(self, route, reply):
        if isinstance(reply.data, bytes):
            return []
        return self._reply_problems(f"{route.method} {route.template}", reply.status, reply.body)

    def _reply_problems(self, name, status, body):
        response = self._follow(self.operations[name]["responses"].get(str(status), {}))
        schema = response.get("content", {}).get("application/json", {}).get("schema")
        if schema is None and status < 400:
            return [] if response and not body else [f"status {status} is not documented"]
        # The description leaves out most of the errors that an operation can give.
        return self._problems((name, status), schema or ERROR, json.loads(body), f"reply {status}")

    def _problems(self, key, schema, value, what, closed=False):
        if key not in self._validators:
            self._validators[key] = Draft4Validator(self._convert(schema, closed))
        error = best_match(self._validators[key].iter_errors(value))
        return [f"{what} at {error.json_path}: {error.message[-300:]}"] if error else []

    def _follow(self, node):
        return self.components[node["$ref"]] if "$ref" in node else node

    def _convert(self, node, closed):
        """OpenAPI 3.0 as plain JSON Schema. `closed` refuses unknown keys, which GitHub mostly ignores in silence."""
        source = self._follow(node)
        schema = {key: value for key, value in source.items() if key in Draft4Validator.VALIDATORS and key != "format"}
        for key in {"items", "additionalProperties"} & set(schema):
            schema[key] = self._convert(schema[key], closed) if isinstance(schema[key], dict) else schema[key]
        for key in {"oneOf", "anyOf", "allOf"} & set(schema):
            schema[key] = [self._convert(option, closed=False) for option in schema[key]]
        if "properties" in schema:
            schema["properties"] = {name: self._convert(part, closed) for name, part in schema["properties"].items()}
            if closed:
                schema.setdefault("additionalProperties", False)
        return {"anyOf": [{"type": "null"}, schema]} if node.get("nullable") or source.get("nullable") else schema
