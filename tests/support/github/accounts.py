"""People, bots, their tokens, and GitHub Apps."""

import time
from dataclasses import dataclass
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.github.wire import Refusal

LEVELS = ["none", "read", "write", "admin"]


def at_least(level, wanted):
    return LEVELS.index(level) >= LEVELS.index(wanted)


@dataclass(eq=False)
class Account:
    id: int
    login: str  # as REST spells it
    type: str = "User"
    deleted: bool = False

    @property
    def graphql_login(self):
        return self.login.removesuffix("[bot]")

    @property
    def inline_login(self):
        return "Copilot" if self.login == "copilot-pull-request-reviewer[bot]" else self.login


@dataclass
class Token:
    account: Account
    permissions: dict | None = None  # None: whatever the person may do
    repositories: list | None = None
    expires: float = float("inf")

    @property
    def is_integration(self):
        return self.account.type == "Bot"

    def role(self, repo):
        if self.repositories is not None and repo.name not in self.repositories:
            return repo.role(None)
        return "write" if self.is_integration else repo.role(self.account)

    def allows(self, scope, level):
        return self.permissions is None or scope == "metadata" or at_least(self.permissions.get(scope, "none"), level)

    def denial(self):
        return f"Resource not accessible by {'integration' if self.is_integration else 'personal access token'}"


@cache
def _key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class App:
    """An App with one installation, on every repository while `installed` is true."""

    def __init__(self, hub, slug, permissions):
        self.hub, self.slug, self.permissions = hub, slug, permissions
        self.id, self.installation_id = hub.next_id(), hub.next_id()
        self.account = hub.bot(slug)
        self.installed = True

    @property
    def private_key(self):
        form = serialization.PrivateFormat.TraditionalOpenSSL
        return _key().private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()

    def token(self, permissions=None, repositories=None):
        token = Token(self.account, permissions or self.permissions, repositories, self.hub.now() + 3600)
        return self.hub.issue_token(f"ghs_{self.id}_eyJhbGciOiJub25lIn0.", token)


def authenticate_app(apps, bearer):
    try:
        claims = jwt.decode(bearer, _key().public_key(), ["RS256"], options={"require": ["exp", "iat", "iss"]})
    except jwt.InvalidTokenError as error:
        raise Refusal(401, "A JSON web token could not be decoded") from error
    if claims["exp"] > time.time() + 600:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
    for app in apps:
        if str(app.id) == str(claims["iss"]):
            return app
    raise Refusal(401, "'Issuer' claim ('iss') does not name an App")
