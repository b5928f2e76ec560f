import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.change.git import Git, GitError
from assay.errors import UsageError
from assay.forge.http import Api
from assay.forge.protocol import ForgeError
from assay.network.error_text import error_text
from assay.network.proxies import proxy_for
from tests.support.network import INSIDE, Authority, serving


@pytest.fixture
def inside(socks, authority, monkeypatch):
    """A server that needs both the proxy and the authority."""
    socks.password = "open sesame"
    monkeypatch.setenv("HTTPS_PROXY", f"socks5://me:open%20sesame@{socks.address}")
    with serving(authority) as running:
        yield running


def read_from(server):
    return Api(server.url, lambda: None, {}).get("/user")


@pytest.mark.parametrize(
    "variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"]
)
def test_a_forge_inside_a_company(inside, socks, authority, monkeypatch, variable):
    with pytest.raises(ForgeError, match=r"certificate is not trusted.*SSL_CERT_FILE") as raised:
        read_from(inside)
    assert raised.value.permanent and socks.hosts == [INSIDE]
    authority.file.write_bytes(b"\xef\xbb\xbf" + authority.file.read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setenv(variable, str(authority.file))
    monkeypatch.setenv("AWS_CA_BUNDLE", "stale.pem")
    assert read_from(inside) == {}


def test_a_certificate_file_that_holds_none_is_named(inside, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", __file__)
    with pytest.raises(UsageError, match=r"SSL_CERT_FILE names .*test_network"):
        read_from(inside)


def test_an_expired_certificate_is_not_blamed_on_the_authority(inside, authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    with serving(authority, days_left=-1) as expired, pytest.raises(ForgeError, match=r"expired.*clock"):
        read_from(expired)


@pytest.mark.parametrize("body", ["<h1>Not on the VPN</h1>", "Not on the VPN", '{"why": "Not on the VPN"}'])
def test_a_gateway_before_a_forge_is_quoted(inside, authority, monkeypatch, body):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    inside.reply = 403, body
    with pytest.raises(ForgeError, match=r"answered 403: .*Not on the VPN"):
        read_from(inside)


def test_git_fetches_inside_a_company(inside, authority, repo, tmp_path, monkeypatch):
    repo.commit({"a.txt": "a\n"})
    repo.git("update-server-info")
    inside.folder = repo.path / ".git"
    subprocess.run(["git", "init", "--quiet", "--bare", tmp_path / "clone"], check=True)
    clone = Git(tmp_path / "clone")
    monkeypatch.setenv("SSL_CERT_FILE", str(Authority(tmp_path, "Another").file))
    with pytest.raises(GitError, match=r"(?s)certificate.*set SSL_CERT_FILE"):
        clone.run_remote("fetch", inside.url, "HEAD")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(authority.file))
    clone.run_remote("fetch", inside.url, "HEAD")
    assert clone.text("show", "FETCH_HEAD:a.txt") == "a"


@pytest.mark.parametrize(
    ("no_proxy", "exempt", "not_exempt"),
    [
        ("Corp.example", "git.corp.example", "notcorp.example"),
        ("a,, *.corp.example", "corp.example", "example"),
        ("10.0.0.0/8", "10.1.2.3", "11.1.2.3"),
        ("[::1]:443,git:80", "::1", "git"),
        ("fd00::/8 git:443", "fd00::443", "fe00::1"),
    ],
)
def test_no_proxy(socks, monkeypatch, no_proxy, exempt, not_exempt):
    monkeypatch.setenv("ALL_PROXY", "socks5://all")
    monkeypatch.setenv("https_proxy", "secure:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for("https", exempt, 443) is None
    assert proxy_for("https", not_exempt, 443) == "http://secure:3128"
    assert proxy_for("http", not_exempt, 8080) == "socks5h://all"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ({"error": {"message": "Provider error", "metadata": {"raw": '{"message": "No"}'}}}, "Provider error: No"),
        ({"detail": [{"loc": ["effort"], "msg": "not permitted", "input": "the prompt"}]}, "effort: not permitted"),
        ({"fault": {"faultstring": "Spike arrest"}}, "Spike arrest"),
        ("<!DOCTYPE html><script>a < b</script><p>Tom &amp; Jerry\x1b</p>", "Tom & Jerry"),
        ("a < b", "a < b"),
    ],
)
def test_error_text(body, text):
    assert error_text(body if isinstance(body, str) else json.dumps(body)) == text


KEYS = st.sampled_from(["error", "message", "other"])
JSON = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@given(JSON.map(json.dumps) | st.text() | st.sampled_from(["[" * 99_999, "<a" * 99_999, "<!--" * 99_999]))
def test_any_body_gives_one_short_line(body):
    text = error_text(body)
    assert text.isprintable() and len(text) < 1_010


def test_a_proxy_that_does_not_speak_socks_is_named(inside, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"socks5://127.0.0.1:{inside.server_port}")
    with pytest.raises(ForgeError, match=rf"through the proxy 127.0.0.1:{inside.server_port}"):
        Api(inside.url, lambda: None, {}).send("GET", "/user")
