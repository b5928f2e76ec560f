"""Taking the answer out of whatever a model wrote around it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from assay.change.secrets import MASK, mask
from assay.models.task import Answer

MAX_REPLY_CHARACTERS = 1_000_000
_MAX_BROKEN_OBJECTS = 500
_MAX_CUTS = 200
_MAX_ERRORS_SHOWN = 5

_LANDMARK = re.compile(r'\{(?=\s*")|<(?P<closing>/?)(?P<tag>think|thinking|thought|reasoning)>', re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False)  # Models put real line breaks inside strings.

_CANNOT = r"(?:can ?not|can.t|could ?n.t|could not|won.t|will not|unable to|not able to|n.t able to|failed to)"
_DID_NOT_READ = re.compile(
    rf"{_CANNOT} (?:read|review|access|open|see) (?:the|this) (?:diff|change|code|patch|pull)", re.IGNORECASE
)
_REFUSAL = re.compile(
    rf"(?:(?:\bI\b|\bwe\b)[^.\n]{{0,12}}|^\W{{0,4}}){_CANNOT}(?! (?:find|spot|identify|see any))"
    r"|\b(?:sorry|apolog|I (?:must |have to )?(?:refuse|decline)|no (?:diff|access)|죄송)"
    r"|(?:not|n.t) (?:have access|receive|read|review|provided|included)",
    re.IGNORECASE | re.MULTILINE,
)
_HYPOTHETICAL = re.compile(r"\b(?:if|unless|had (?:it|I|the)|would|I.d|otherwise|example|such as)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Parsed(Generic[Answer]):
    """An answer, an error, or both. With both, the answer holds only the elements that were whole and valid."""

    answer: Answer | None = None
    error: str | None = None
    source: str = ""
    """The masked JSON that `answer` was read from."""


class _Object(NamedTuple):
    value: dict[str, Any]
    """For a broken object, only the part before the fault."""
    text: str
    fault: str | None = None
    cut_off: bool = False


def parse_answer(reply: str, schema: type[Answer], passwords: Sequence[str] = ()) -> Parsed[Answer]:
    """The answer in `reply`, with secrets masked. An error never quotes the reply."""
    if not reply.strip():
        return Parsed(error="the reply was empty")
    if len(reply) > MAX_REPLY_CHARACTERS:
        return Parsed(error=f"the reply is longer than {MAX_REPLY_CHARACTERS:,} characters")
    for password in passwords:  # None holds a quote or a backslash, so the JSON stays whole.
        reply = reply.replace(password, MASK)
    try:
        return _choose(reply.rstrip(), schema)
    except (RecursionError, ValueError):
        return Parsed(error="the reply holds JSON that is too deep, too long or too broken to read")


def _choose(reply: str, schema: type[Answer]) -> Parsed[Answer]:
    attempts = [found for found in _objects(reply) if _is_attempt(found, schema)]
    if not attempts:
        return Parsed(error=f"the reply holds no JSON object with the schema's keys ({', '.join(schema.model_fields)})")
    # An empty answer quoted beside a real one, even a broken one, must not pass for a clean review.
    weighty = [found for found in attempts if found.cut_off or _has_content(found.value)] or attempts
    chosen = weighty[-1]
    if chosen.cut_off:
        return _whole_elements(chosen.text, schema)
    if chosen.fault:
        return Parsed(error=f"the JSON is broken: {chosen.fault}")
    if not _has_content(chosen.value) and not _is_given_as_answer(chosen.text, reply):
        return Parsed(error="the reply mentions an empty answer, but does not plainly give it as the result")
    return _validate(chosen.value, schema)


def _is_given_as_answer(empty_answer: str, reply: str) -> bool:
    """An empty answer passes a change, so it must stand outside any sentence, with no refusal or condition near it."""
    before, _, after = reply.rpartition(empty_answer)
    before = re.split(r"(?i)</(?:think|thinking|thought|reasoning)>", before)[-1]
    before = re.sub(r"(?<!`)`++\w*+\s*+$", "", before).rstrip(" \t*")  # The start of a fence.
    starts_alone = not before or before[-1] in "\n.:!>。"
    ends_alone = re.match(r"[ \t\r`*.]*+(?:\n|</|$)", after)
    last_sentence = re.split(r"[.!\n]\s", before.rstrip())[-1]
    is_doubtful = _REFUSAL.search(f"{before}\n{after}") or _HYPOTHETICAL.search(last_sentence)
    return bool(starts_alone and ends_alone and not is_doubtful and not _DID_NOT_READ.search(empty_answer))


def _objects(reply: str) -> list[_Object]:
    """The outermost JSON objects that are not part of the model's reasoning."""
    found: list[_Object] = []
    position = broken = 0
    while landmark := _LANDMARK.search(reply, position):
        position = landmark.end()
        if landmark["closing"]:  # Some chat templates write the opening tag themselves.
            found.clear()
        elif landmark["tag"]:
            if end := re.compile(f"</{landmark['tag']}>", re.IGNORECASE).search(reply, position):
                position = end.end()
            elif reply[landmark.start() - 1 : landmark.start()] != "`":
                break
        else:
            found.append(_decode(reply[landmark.start() :]))
            position = landmark.start() + len(found[-1].text)
            broken += bool(found[-1].fault)
            if broken > _MAX_BROKEN_OBJECTS:
                raise ValueError
    return found


def _decode(text: str) -> _Object:
    try:
        value, end = _DECODER.raw_decode(text)
    except json.JSONDecodeError as error:
        cut_off = error.msg.startswith("Unterminated") or bool(re.fullmatch(r"[\w.+\\-]*", text[error.pos :]))
        fault = f"{error.msg} (line {error.lineno}, column {error.colno} of the object)"
        return _Object(_beginning(text[: error.pos]), text if cut_off else text[: error.pos], fault, cut_off)
    return _Object(value, text[:end])


def _beginning(text: str) -> dict[str, Any]:
    printable = re.sub(r"[\x00-\x1f\ud800-\udfff]|\\u", " ", text.replace("\\\\", ""))
    try:
        return dict(from_json(printable, allow_partial=True))
    except ValueError:
        return {}


def _is_attempt(found: _Object, schema: type[BaseModel]) -> bool:
    """Whether the object was meant as the answer. Validation cannot tell: with defaults, any object is valid."""
    fields = schema.model_fields
    named = found.value.keys() & fields.keys()
    required = {name for name, field in fields.items() if field.is_required()}
    if "properties" in found.value and found.value.get("type") == "object":  # The schema, echoed.
        return False
    if found.cut_off:
        return bool(named) or not found.value
    if required:
        return bool(named & required)
    return bool(named) and (named == found.value.keys() or any(isinstance(found.value[key], list) for key in named))


def _has_content(value: dict[str, Any]) -> bool:
    lists = [item for item in value.values() if isinstance(item, list)]
    return any(lists or value.values())


def _validate(value: dict[str, Any], schema: type[Answer]) -> Parsed[Answer]:
    value = _masked(value)
    try:
        return Parsed(schema.model_validate(value), source=json.dumps(value))
    except ValidationError as error:
        faults = error.errors()
    described = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults[:_MAX_ERRORS_SHOWN])
    message = f"the answer does not fit the schema: {'; '.join(described)}"
    invalid = {fault["loc"][:2] for fault in faults}
    kept = {
        key: [element for n, element in enumerate(item) if (key, n) not in invalid] if isinstance(item, list) else item
        for key, item in value.items()
    }
    try:
        return Parsed(schema.model_validate(kept) if _has_content(kept) else None, message)
    except ValidationError:
        return Parsed(error=message)


def _whole_elements(text: str, schema: type[Answer]) -> Parsed[Answer]:
    message = "the reply was cut off before the answer ended"
    for closed in _closings(text):
        try:
            value = _DECODER.decode(closed)
        except json.JSONDecodeError:
            continue
        return Parsed(_validate(value, schema).answer if _has_content(value) else None, message)
    return Parsed(error=message)


def _closings(text: str) -> Iterator[str]:
    """Ways to make valid JSON of a cut-off reply, longest first: stop after a `}`, and close the list and object."""
    ends = [brace.end() for brace in re.finditer(r"\}", text)]
    return (text[:end] + "]}" for end in reversed(ends[-_MAX_CUTS:]))


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return mask(value.encode(errors="replace").decode())  # JSON can spell half of a surrogate pair.
    if isinstance(value, list):
        return [_masked(item) for item in value]
    if isinstance(value, dict):
        return {_masked(key): _masked(item) for key, item in value.items()}
    return value
