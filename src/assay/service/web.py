"""The HTTP routes."""

import asyncio
import base64
import hmac
import ipaddress
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect

from assay import __version__
from assay.errors import UsageError
from assay.service import metrics, pages
from assay.service.deliveries import MAX_BODY_BYTES, is_signed, read_delivery
from assay.service.intake import Intake
from assay.service.logs import log
from assay.service.times import utc_now
from assay.settings.service import ServiceSettings
from assay.store.database import Database, StoreError
from assay.store.pull_state import PullId, Status
from assay.store.workers import live_workers

_DISCARD_SECONDS = 2
# GitHub sends at most 25 MB: https://docs.github.com/en/webhooks/webhook-events-and-payloads
_MAX_DISCARDED_BYTES = 25 * 2**20
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Secrets(NamedTuple):
    webhook: str | None = None
    """Without this secret, every delivery is refused."""
    pages: str | None = None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def create_app(database: Database, settings: ServiceSettings, secrets: Secrets) -> FastAPI:
    app = FastAPI(openapi_url=None)
    intake = Intake(database)

    @app.exception_handler(StoreError)
    def database_unavailable(request: Request, error: StoreError) -> Response:
        log("request_failed", path=request.url.path, error=error)
        return JSONResponse({"status": "unavailable", "detail": "The database is not answering."}, 503)

    async def receive(request: Request) -> tuple[int, str]:
        if not secrets.webhook:
            return 401, "This service takes no webhooks."
        if (body := await _limited_body(request)) is None:
            return 413, f"A delivery may have {MAX_BODY_BYTES:,} bytes at most."
        if not is_signed(body, request.headers.get("x-hub-signature-256", ""), secrets.webhook):
            return 401, "X-Hub-Signature-256 is missing or wrong."
        if (event := read_delivery(request.headers, body, settings)) is None:
            return 200, "Ignored."
        await intake.store(event)
        return 202, "Stored."

    @app.post("/webhook")
    async def webhook(request: Request) -> Response:
        with metrics.ANSWER_SECONDS.time():
            try:
                code, detail = await receive(request)
            except (UsageError, ClientDisconnect) as error:
                code, detail = 400, str(error)
            except StoreError as error:
                log("delivery_not_stored", error=error)
                code, detail = 503, "The database is not answering."
        metrics.DELIVERIES.labels(code).inc()
        return JSONResponse({"detail": detail}, code)

    @app.get("/health")
    def health() -> Response:
        return JSONResponse({"status": "ok", "version": __version__, "workers": len(live_workers(database, utc_now()))})

    @app.get("/metrics")
    def prometheus() -> Response:
        text = generate_latest(metrics.REGISTRY) + generate_latest(metrics.StoredMetrics(database))
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    app.include_router(
        _page_routes(database, settings), dependencies=[Depends(_page_access_check(settings, secrets.pages))]
    )
    return app


def _page_routes(database: Database, settings: ServiceSettings) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    def pulls(status: Status | None = None, page: Annotated[int, Query(ge=1, le=10**6)] = 1) -> Response:
        return HTMLResponse(pages.pulls_page(database, settings, status, page), headers=_PAGE_HEADERS)

    @router.get("/pulls/{owner}/{name}/{number}")
    def pull(owner: str, name: str, number: Annotated[int, Path(gt=0, lt=2**31)], review: str = "") -> Response:
        wanted = PullId.of(f"{owner}/{name}", number)
        html = wanted.repository.isprintable() and pages.pull_page(database, settings, wanted, review)
        if not html:
            raise HTTPException(404, "The service has not seen that pull request.")
        return HTMLResponse(html, headers=_PAGE_HEADERS)

    @router.get("/charts")
    def charts() -> Response:
        return HTMLResponse(pages.charts_page(database), headers=_PAGE_HEADERS)

    return router


def _page_access_check(settings: ServiceSettings, token: str | None) -> Callable[[Request], None]:
    def check(request: Request) -> None:
        if token:
            if not hmac.compare_digest(_offered_token(request.headers.get("authorization", "")), token.encode()):
                challenge = {"WWW-Authenticate": 'Basic realm="Assay", charset="UTF-8"'}
                raise HTTPException(401, "Give ASSAY_PAGES_TOKEN as the password, with any user name.", challenge)
        # A tunnel, a proxy or a rebound DNS name also reaches loopback, and shows in the headers.
        elif not is_loopback(settings.host) or not is_loopback(request.url.hostname or "") or _is_forwarded(request):
            raise HTTPException(401, "The pages are off until ASSAY_PAGES_TOKEN is set.")

    return check


def _is_forwarded(request: Request) -> bool:
    return "x-forwarded-for" in request.headers or "forwarded" in request.headers


def _offered_token(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value.encode("latin-1") if scheme.lower() == "bearer" else b""
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""


async def _limited_body(request: Request) -> bytes | None:
    declared, chunks = request.headers.get("content-length", ""), request.stream()
    if not (declared.isdecimal() and int(declared) > MAX_BODY_BYTES):
        body = bytearray()
        while len(body) <= MAX_BODY_BYTES:
            if (chunk := await anext(chunks, None)) is None:
                return bytes(body)
            body += chunk
    await _discard(chunks)
    return None


async def _discard(chunks: AsyncIterator[bytes]) -> None:
    """Read the rest of a body, because a client that is still sending would otherwise never see the answer."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_DISCARD_SECONDS):
            size = 0
            while size < _MAX_DISCARDED_BYTES and (chunk := await anext(chunks, None)):
                size += len(chunk)
