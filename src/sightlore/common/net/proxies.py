"""The proxy that the usual variables name, as in `HTTPS_PROXY=http://proxy.example:3128`."""

import ipaddress
import urllib.request

from yarl import URL

from sightlore.common.errors import SightloreError


def proxy_for(url: URL) -> URL | None:
    """None for a direct connection."""
    proxies = urllib.request.getproxies()
    given = proxies.get(url.scheme) or proxies.get("all")
    if not given or urllib.request.proxy_bypass(f"{url.raw_host}:{url.port}"):
        return None
    try:
        proxy = URL(given if "://" in given else f"http://{given}")
        usable = proxy.scheme in ("http", "https") and proxy.host and proxy.port
    except ValueError:
        usable = False
    # A proxy on another machine cannot reach this one's loopback.
    if _is_loopback(url) and not (usable and _is_loopback(proxy)):
        return None
    if not usable:  # the value is not quoted, as it may hold a password
        raise SightloreError(
            f"Set {url.scheme.upper()}_PROXY to an address such as http://proxy.example:3128, or "
            "unset it and ALL_PROXY. SOCKS proxies cannot be used."
        )
    return proxy


def _is_loopback(url: URL) -> bool:
    try:
        return ipaddress.ip_address(url.host or "").is_loopback
    except ValueError:
        return url.host == "localhost"
