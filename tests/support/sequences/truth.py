"""What is really so: the code at the head, its defects, and what people have said about them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

NAME = re.compile(r"zq[a-z]{10}")
"""Each changed line has a name of this shape, which its defect's title, body and quote repeat."""

BASE = {"app/cart.rb": "".join(f"LIMIT_{number} = {number}\n" for number in range(8)), "README.md": "A shop.\n"}
VENDORED, UTF_16 = "app/vendor/payouts.rb", "app/legacy.rb"
AUTHOR, WRITER, STRANGER = "author", "dana", "stranger"


@dataclass(frozen=True)
class Defect:
    name: str
    severity: str
    seen_by: str = "anyone"
    """Or only by `persona`, `mentor` (in full), `sarif` or `secrets`."""
    token: str = field(default="", repr=False)
    """A new token on the same line is a new defect."""
    wordy: bool = field(default=False, repr=False)

    @property
    def is_serious(self):
        return self.severity != "minor"

    @property
    def is_critical(self):
        return self.severity in ("critical", "blocker")

    def __str__(self):
        return f"{self.name} ({self.severity}, seen by {self.seen_by})"


@dataclass(frozen=True)
class Line:
    path: str
    text: str
    defect: Defect | None = None

    @property
    def shown(self):
        """The text as a model sees it."""
        token = self.defect and self.defect.token
        return self.text.replace(token, "[masked secret]") if token else self.text


@dataclass(frozen=True)
class Settings:
    preset: str = "standard"
    quick: bool = False
    persona: bool = False
    sarif: bool = False
    judge: bool = True
    fresh: bool = False
    verdict: str = "auto"

    @property
    def readers(self):
        """The scripted reviewers who must read every changed line."""
        mentor = "quick" if self.quick else "mentor"
        lead = {"passes": "correctness", "mentor": mentor}.get(self.preset, "bug-hunter")
        return {lead, "persona"} if self.persona and lead == "bug-hunter" else {lead}

    def finds(self, defect):
        return defect.seen_by in {"anyone", "secrets", *self.readers} or (defect.seen_by == "sarif" and self.sarif)

    def __str__(self):
        return " ".join(f"{key}={value}" for key, value in vars(self).items() if value != getattr(Settings, key))


class Truth:
    def __init__(self):
        self.code = {}
        """Each changed line at the head, by its name."""
        self.code_at = {}
        """The same for every commit that has been the head."""
        self.known = set()
        """Reported in a run that posts, and in the code ever since. A run that posts nothing leaves no history."""
        self.raised_by = {}
        """The defects that each posted review raised, by its id."""
        self.dismissed = set()
        self.shown = defaultdict(set)
        """The changed lines that each reviewer has been shown."""
        self.titles = defaultdict(set)
        self.misquoted = set()
        self.forgotten = set()
        self.unclear = set()
        """Defects whose dismissal Assay may honour or not, such as those that were fixed and came back."""

    @property
    def defects(self):
        return {line.defect for line in self.code.values() if line.defect}

    def move_to(self, head, code):
        before = self.defects
        self.code = self.code_at[head] = code
        self.known &= self.defects
        self.unclear |= before - self.defects

    def dismiss(self, defect, person):
        if person == WRITER or (person == AUTHOR and not defect.is_critical):
            self.dismissed.add(defect)

    def findable(self, settings):
        """A stored answer in which a reviewer forgot a defect may be used again, so that defect is not counted."""
        return {defect for defect in self.defects - self.forgotten if settings.finds(defect)}

    def open_defects(self, settings):
        return {defect for defect in (self.known | self.findable(settings)) - self.dismissed if defect.is_serious}

    def unread(self, settings):
        return {
            line.path
            for line in self.code.values()
            for reader in settings.readers
            if line.shown not in self.shown[reader] and not (reader == "quick" and line.shown in self.shown["mentor"])
        }

    def is_plainly_clean(self, settings):
        serious = {defect for defect in self.defects if defect.is_serious}
        settled = {defect for defect in self.dismissed - self.unclear if len(self.titles[defect]) <= 1}
        hard_to_read = self.unread(settings) & {VENDORED, UTF_16}
        return serious <= settled and not hard_to_read and not any(defect.is_serious for defect in self.misquoted)


def files_of(code):
    """The content of each changed file."""
    texts = {}
    for line in code.values():
        texts[line.path] = f"{texts.get(line.path, BASE.get(line.path, ''))}{line.text}\n"
    return {path: text.encode("utf-16" if path == UTF_16 else "utf-8") for path, text in texts.items()}


def sarif_of(code):
    files = files_of(code)

    def result(line):
        number = files[line.path].decode().splitlines().index(line.text) + 1
        place = {"artifactLocation": {"uri": line.path}, "region": {"startLine": number}}
        message = {"text": f"Tainted {line.defect.name}"}
        return {"ruleId": "taint", "level": "error", "message": message, "locations": [{"physicalLocation": place}]}

    results = [result(line) for line in code.values() if line.defect and line.defect.seen_by == "sarif"]
    return {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scanner"}}, "results": results}]}
