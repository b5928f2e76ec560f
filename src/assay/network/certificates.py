"""The certificate authorities that Assay trusts: the system's, and those that the usual variables name."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from assay.errors import UsageError

if TYPE_CHECKING:
    from ssl import SSLContext

VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "AWS_CA_BUNDLE", "GIT_SSL_CAINFO"),
)
REMEDY = (
    "If your company has its own certificate authority, add it to the system's store, "
    "or set SSL_CERT_FILE to its PEM file."
)


def named_authorities() -> dict[Path, str]:
    """Each file or folder, with the first variable that names it."""
    named: dict[Path, str] = {}
    for variable in VARIABLES:
        for path in filter(None, os.environ.get(variable, "").strip().split(os.pathsep)):
            named.setdefault(Path(path).expanduser().absolute(), variable)
    return named


def tls_context() -> "SSLContext":
    from httpx2 import create_ssl_context

    context = create_ssl_context(trust_env=False)
    for path, variable in named_authorities().items():
        try:
            context.load_verify_locations(*((None, path) if path.is_dir() else (path, None)))
        except OSError:
            if variable == "SSL_CERT_FILE":  # A stale variable of another program must not stop a review.
                raise UsageError(f"SSL_CERT_FILE names {path}, which is not a file of PEM certificates.") from None
    return context


def git_variables() -> list[dict[str, str]]:
    """Git reads only variables of its own, and one file at a time. These name each authority to it in turn."""
    usable = (path for path in named_authorities() if path.exists())
    return [{"GIT_SSL_CAPATH" if path.is_dir() else "GIT_SSL_CAINFO": str(path)} for path in usable]
