"""What `assay fix`, `assay review --fix` and `assay round` ask before they act."""

from collections.abc import Sequence
from dataclasses import dataclass

from assay.change.secrets import mask
from assay.cli import output
from assay.errors import UsageError
from assay.report.plain import one_line, printable


@dataclass
class AskingConsent:
    yes: bool
    allow_outside: bool
    agreed_command: str | None = None

    @property
    def can_ask(self) -> bool:
        return not self.yes and output.is_interactive()

    def to_fix(self) -> None:
        if not (self.yes or self.can_ask):
            raise UsageError("--fix edits your files and runs the project's check. Add --yes to give your consent.")

    def to_apply(self, diff: str) -> bool:
        if self.yes:
            return True
        output.say(printable(diff))
        return self.can_ask and _confirm("Make these edits?")

    def to_edit(self, outside: Sequence[str], diff: str) -> bool:
        output.say(f"This fix reaches outside the change, into {one_line(', '.join(outside))}:\n{printable(diff)}")
        return self.allow_outside or (self.can_ask and _confirm("Apply it?"))

    def to_run(self, command: str | None) -> None:
        if not command or command == self.agreed_command:
            return
        output.say(f"The check runs the project's own code, outside the sandbox: {printable(mask(command))}")
        if not (self.yes or (self.can_ask and _confirm("Run it?"))):
            raise UsageError("The check command needs your consent, so nothing was changed. Add --yes to give it.")
        self.agreed_command = command

    def to_restore(self, intact: Sequence[str], edited: Sequence[str], *, dry_run: bool) -> bool:
        output.say("An earlier run was killed or interrupted before its check had finished.")
        if edited:
            output.say(f"Changed since, so left alone, perhaps with an unchecked fix: {one_line(', '.join(edited))}")
        if intact:
            output.say(f"Its unchecked fixes are still in: {one_line(', '.join(intact))}")
        if dry_run or not intact:
            return False
        if not (self.yes or self.can_ask):
            raise UsageError("Nothing was changed. Add --yes to restore those files and go on, or `git add` them.")
        if restore := self.yes or _confirm("Restore these files?"):
            output.say("Restoring them.")
        return restore


def _confirm(question: str) -> bool:
    import questionary

    return bool(questionary.confirm(question, default=False).unsafe_ask())
