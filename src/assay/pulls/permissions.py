"""What a person may do on a pull request. The forge is asked once about each."""

from functools import cache

from assay.findings.earlier import Role
from assay.forge.protocol import Account, DiscussionReader, Permission, PullDetails, suppress_permanent_error


class Permissions:
    def __init__(self, forge: DiscussionReader, details: PullDetails) -> None:
        self._forge, self._author = forge, details.author
        self._permission = cache(self._permission_of)

    def role(self, account: Account, implied: Permission = "none") -> Role:
        """`implied` is what the forge demands for the person's act. It stands in where the token may not ask."""
        if account.is_same(self._author):
            return "author"
        if not account.login or account.is_bot:
            return "unknown"
        permission = self._permission(account.login) or implied
        return "admin" if permission == "admin" else "writer" if permission == "write" else "unknown"

    def can_write(self, account: Account) -> bool:
        return self._permission(account.login) in ("admin", "write")

    def has_known_access(self, account: Account) -> bool:
        """Whoever comments can read, so `none` too means that the forge does not say."""
        return self._permission(account.login) not in (None, "none")

    def _permission_of(self, login: str) -> Permission | None:
        with suppress_permanent_error():
            return self._forge.permission(login)
        return None
