"""Who may call the app: its own pages and local programs, or else whoever has the token."""

import ipaddress
import secrets
from urllib.parse import SplitResult, urlsplit

from flask import Flask, abort, redirect, request
from werkzeug import Response

COOKIE = "sightlore-token"
POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _split(address: str) -> SplitResult:
    try:
        return urlsplit(address)
    except ValueError:
        abort(403, "The request's host or origin is not an address.")


def guard(app: Flask, token: str | None) -> None:
    def is_token(given: str) -> bool:
        return token is not None and secrets.compare_digest(given.encode(), token.encode())

    @app.before_request
    def admit() -> Response | None:
        # Another site can point its own name at this machine, so the name must be a local one.
        if token is None and not is_loopback(_split(f"//{request.host}").hostname or ""):
            abort(403, "Call the app as localhost.")
        origin = request.headers.get("Origin")
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if (origin and _split(origin).netloc != request.host) or (foreign and request.path != "/"):
            abort(403, "Other sites may not call the app.")
        if token is None:
            return None
        if request.path == "/" and is_token(request.args.get("token", "")):
            response = redirect("/")
            response.set_cookie(COOKIE, token, httponly=True, samesite="Lax")
            return response
        scheme, _, given = request.headers.get("Authorization", "").rpartition(" ")
        bearer = given if scheme.strip().lower() in ("bearer", "") else ""
        if not (is_token(bearer) or is_token(request.cookies.get(COOKIE, ""))):
            abort(401, "The app needs its token. Open the address that serve printed.")
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response
