"""One HTTP exchange with a miner, bounded in time and size."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

import aiohttp

MAX_REPLY_BYTES = 4 * 1024 * 1024


@dataclass
class Response:
    status: int
    content_type: str
    headers: Mapping[str, str]
    body: bytes


def open_session() -> aiohttp.ClientSession:
    # With the default limit of 100 connections, silent miners would keep others waiting in line.
    connector = aiohttp.TCPConnector(limit=0, force_close=True)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())


async def post(
    session: aiohttp.ClientSession, url: str, headers: dict[str, str], body: bytes, timeout_seconds: float
) -> Response | None:
    """The miner's whole response, or None if it gave none within the bounds."""
    headers = {**headers, "Content-Type": "application/json"}
    # Lets the round's other requests be signed first, off this miner's clock.
    await asyncio.sleep(0)
    try:
        async with (
            asyncio.timeout(timeout_seconds),
            session.post(url, headers=headers, data=body, allow_redirects=False) as response,
        ):
            received = bytearray()
            async for chunk in response.content.iter_any():
                received += chunk
                if len(received) > MAX_REPLY_BYTES:
                    return None
            return Response(response.status, response.content_type, response.headers, bytes(received))
    except Exception:  # broken HTTP raises more than ClientError, and none of it may cost the round
        return None
