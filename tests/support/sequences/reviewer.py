"""The scripted model: reviewers who are careless in the ways of real ones, and a judge who tells the truth."""

import random
import re
import threading

from tests.support.sequences.truth import NAME

PERSONA = 'description = "Money."\npaths = ["*.rb"]\nbrief = "You review arithmetic on money."\n'

# A reviewer is known by its brief. The first match counts.
_READERS = {
    "This is a second look": None,
    "This is a quick review": "quick",
    "You are the author's team lead": "mentor",
    "You hunt for bugs": "bug-hunter",
    "You review the logic": "correctness",
    "You review arithmetic on money": "persona",
}
_SLIPS = {
    "none": 55,
    "reworded title": 8,
    "full path": 3,
    "short path": 3,
    "quote one letter off": 3,
    "wrong quote": 4,
    "forgotten": 25,
}
_EXPLANATION = "With an empty list the divisor is zero, so the request fails and the order is lost. "


class Reviewer:
    def __init__(self, truth, seed):
        self._truth, self._seed, self._lock = truth, seed, threading.Lock()
        self.start_run(0, None)

    def start_run(self, number, fault):
        """`fault` is a reply, and a text that marks the prompts that get it. It fires twice at most."""
        self._run, self._fault = number, fault
        self.failures, self.reported, self.notes = 0, set(), []

    def __call__(self, prompt):
        with self._lock:
            if self._fault and self._fault[1] in prompt and self.failures < 2:
                self.failures += 1
                return self._fault[0]
            if "Decide what became of each earlier finding" in prompt:
                return self._follow_up(prompt)
            if "You are the judge of a code review" in prompt:
                return self._judge(prompt)
            if "You are reviewing a change" in prompt:
                return {"findings": self._review(prompt)}
            return {"claims": [], "comments": []}  # This suits the description's checker, the auditor and scouts.

    def _review(self, prompt):
        reader = next((name for brief, name in _READERS.items() if brief in prompt), None)
        if not reader:
            return []
        added = set(re.findall(r"^\d+ \+ (.*)", prompt, re.MULTILINE))
        self._truth.shown[reader] |= added
        sees = {reader} if reader == "persona" else {reader, "anyone"}
        lines = [line for line in self._truth.code.values() if line.defect and line.text in added]
        return [finding for line in lines if line.defect.seen_by in sees and (finding := self._report(line))]

    def _report(self, line):
        truth, defect, name = self._truth, line.defect, line.defect.name
        # Requests arrive in any order, so each slip has a seed of its own.
        [slip] = random.Random(f"{self._seed} {self._run} {name}").choices(list(_SLIPS), list(_SLIPS.values()))
        if defect.wordy or (slip == "forgotten" and defect not in truth.known):
            slip = "none"
        if slip != "none":
            self.notes.append(f"{name}: {slip}")
        if slip == "forgotten":
            truth.forgotten.add(defect)
            return None
        if slip == "wrong quote":
            truth.misquoted.add(defect)
        title = f"ZeroDivisionError from {name}" if slip == "reworded title" else f"{name} crashes"
        truth.titles[defect].add(title)
        self.reported.add(defect)
        paths = {"full path": f"/home/dev/shop/{line.path}", "short path": line.path.rpartition("/")[2]}
        quotes = {"quote one letter off": line.text.replace("size", "sise"), "wrong quote": "raise Unheard::Of if x"}
        return {
            "path": paths.get(slip, line.path),
            "quote": quotes.get(slip, line.text),
            "title": title,
            "body": f"See {name}. {_EXPLANATION * (20 if defect.wordy else 1)}",
            "severity": defect.severity,
            "confidence": 0.9,
        }

    def _judge(self, prompt):
        names = _names_by_handle(r"^(\w+) \| source=", prompt)
        ruling = {"reason": "Traced it.", "confidence": 0.9}
        return {
            "decisions": [
                {"id": handle, "decision": "keep" if self._stands(name) else "drop", **ruling}
                for handle, name in names.items()
            ]
        }

    def _follow_up(self, prompt):
        names = _names_by_handle(r"^## ([en]\d+)$", prompt)
        earlier = {handle: name for handle, name in names.items() if handle.startswith("e")}
        new = {handle: name for handle, name in names.items() if handle not in earlier}
        rulings = [
            {
                "id": handle,
                "reason": "Traced it.",
                "status": "open" if self._stands(name) else "fixed",
                "repeated_by": [other for other in new if name and new[other] == name],
            }
            for handle, name in earlier.items()
        ]
        return {"earlier": rulings, "different": [handle for handle in new if new[handle] not in earlier.values()]}

    def _stands(self, name):
        """A finding that cannot be told from its text stands."""
        return not name or any(defect.name == name for defect in self._truth.defects)


def _names_by_handle(heading, prompt):
    _, *parts = re.split(heading, prompt, flags=re.MULTILINE)
    texts = (text.partition("The code now:")[0] for text in parts[1::2])
    return {handle: (found := NAME.search(text)) and found[0] for handle, text in zip(parts[::2], texts, strict=True)}
