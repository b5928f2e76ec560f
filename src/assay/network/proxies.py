"""Which proxy the environment names for an address."""

import os
import re

from assay.errors import UsageError

_SOCKS = re.compile(r"^socks5?://", re.IGNORECASE)
_USABLE = ("http://", "https://", "socks5h://")


def proxy_for(scheme: str, host: str, port: int) -> str | None:
    from urllib.request import getproxies  # Slow to import, and git does not need it.

    proxies = getproxies()
    name = scheme if proxies.get(scheme) else "all"
    exemptions = re.split(r"[,\s]+", proxies.get("no", "").lower())
    if not (proxy := proxies.get(name, "").strip()) or any(_exempts(each, host, port) for each in exemptions if each):
        return None
    proxy = _as_socks5h(proxy) if "://" in proxy else f"http://{proxy}"
    if not proxy.lower().startswith(_USABLE):
        raise UsageError(f"{name.upper()}_PROXY must start with http://, https:// or socks5://.")
    return proxy


def socks_variables() -> dict[str, str]:
    """The variables that name a SOCKS proxy, written so that git understands them as Assay does."""
    named = (name for name in os.environ if name.lower().endswith("_proxy"))
    return {name: _as_socks5h(os.environ[name]) for name in named if _SOCKS.match(os.environ[name])}


def _as_socks5h(proxy: str) -> str:
    """Desktops write `socks://`, which curl takes for SOCKS 4. With the `h`, the proxy looks the host's name up."""
    return _SOCKS.sub("socks5h://", proxy)


def _exempts(entry: str, host: str, port: int) -> bool:
    """An entry of NO_PROXY is `*`, a range of addresses, or a host or domain with an optional port."""
    from ipaddress import ip_address, ip_network

    if entry.count(":") == 1 or "]" in entry:
        entry = entry.removesuffix(f":{port}")
    try:
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        domain = entry.lstrip("*.")
        return entry == "*" or host == domain or host.endswith(f".{domain}")
