import socket
import threading
import time
from contextlib import closing, suppress

import pytest

from assay.forge import http
from assay.forge.protocol import ForgeError


@pytest.mark.parametrize("start", [b"X-Slow: ", b"Content-Length: 9999\r\n\r\n", b"\r\n"])
def test_a_reply_that_trickles_is_given_up_and_the_next_request_works(monkeypatch, start):
    def serve():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\n" + start)
            while True:  # Until the client hangs up.
                connection.sendall(b"x")
                time.sleep(0.02)
        with listener.accept()[0] as connection:
            connection.recv(9999)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        with closing(http.Api(f"http://127.0.0.1:{listener.getsockname()[1]}", lambda: None, {})) as api:
            with monkeypatch.context() as patch, pytest.raises(ForgeError, match="did not finish") as raised:
                patch.setattr(http, "DEADLINE_SECONDS", 0.5)
                api.send("GET", "/slow")
            assert not raised.value.permanent and api.send("GET", "/quick").json() == []
