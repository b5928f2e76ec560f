"""A company's network on loopback: a certificate authority of its own, and a SOCKS 5 proxy."""

import datetime
import ipaddress
import os
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from assay.network.certificates import VARIABLES

INSIDE = "inside.invalid"
"""A name that only the proxy can look up."""


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """One that nothing trusts yet."""
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return Authority(tmp_path)


@pytest.fixture
def socks(monkeypatch):
    """A proxy that nothing uses yet."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with SocksProxy() as proxy:
        yield proxy


class Authority:
    def __init__(self, folder, name="Pond"):
        self._folder, self._key = folder, ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string(f"CN={name} root")
        usage = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self.file = folder / f"{name}.pem"
        self.file.write_bytes(self._sign(self._name, self._key, x509.BasicConstraints(True, None), usage))

    def server_context(self, days_left=1):
        key, path = ec.generate_private_key(ec.SECP256R1()), self._folder / "server.pem"
        names = x509.SubjectAlternativeName([x509.DNSName(INSIDE), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        path.write_bytes(self._sign(x509.Name.from_rfc4514_string("CN=server"), key, names, days_left=days_left))
        path.write_bytes(path.read_bytes() + private_pem(key))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        return context

    def _sign(self, subject, key, *extensions, days_left=1):
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            self._name, subject, key.public_key(), x509.random_serial_number(), now - 9 * day, now + days_left * day
        )
        for extension in (
            *extensions,
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def private_pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


@contextmanager
def serving(authority, days_left=1):
    """An HTTPS server at `INSIDE`. It gives every request its `reply`, or else a file from its `folder`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Https) as server:
        server.socket = authority.server_context(days_left).wrap_socket(server.socket, server_side=True)
        server.url = f"https://{INSIDE}:{server.server_port}"
        server.reply, server.folder, server.paths = (200, "{}"), None, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Https(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        status, body = self.server.reply[0], self.server.reply[1].encode()
        if self.server.folder:
            file = self.server.folder / self.path.partition("?")[0].lstrip("/")
            status, body = (200, file.read_bytes()) if file.is_file() else (404, b"")
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "application/json" if body.startswith(b"{") else "text/plain")
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class SocksProxy(socketserver.ThreadingTCPServer):
    """RFC 1928 and 1929. It connects only to loopback, whatever it is asked for."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Socks)
        self.address, self.hosts, self.password = f"127.0.0.1:{self.server_address[1]}", [], None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Socks(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError, IndexError):
            if self._signs_in():
                self._connect()

    def _read(self, size):
        return self.request.recv(size, socket.MSG_WAITALL)

    def _counted(self):
        return self._read(self._read(1)[0])

    def _signs_in(self):
        version, _methods = self._read(1), self._counted()
        self.request.sendall(b"\5\2" if self.server.password else b"\5\0")
        if not self.server.password:
            return version == b"\5"
        _version, _user, password = self._read(1), self._counted(), self._counted()
        is_right = password.decode() == self.server.password
        self.request.sendall(b"\1\0" if is_right else b"\1\1")
        return is_right

    def _connect(self):
        host = self._counted().decode() if self._read(4)[3] == 3 else socket.inet_ntoa(self._read(4))
        port = int.from_bytes(self._read(2))
        self.server.hosts.append(host)
        if host not in (INSIDE, "127.0.0.1"):
            return self.request.sendall(b"\5\2\0\1" + bytes(6))
        with socket.create_connection(("127.0.0.1", port)) as server:
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            other = {server: self.request, self.request: server}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
        return None
