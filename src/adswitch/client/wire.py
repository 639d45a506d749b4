"""Just enough HTTP/1.1 for the two clients to share, with no sockets in it.

`http.client` can neither keep one deadline for a whole reply nor work with asyncio.
"""

import re
import ssl
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

HEAD = re.compile(rb"HTTP/1\.\d (\d{3}).*?\r\n\r\n", re.DOTALL)
LENGTH = re.compile(rb"\ncontent-length: *(\d+)")
LONGEST_REPLY = 64 << 20  # bytes


class Address:
    def __init__(self, url: str, key: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", url):
            raise ValueError(f"the service's URL should look like http://127.0.0.1:8000, not {url!r}")
        if not (key := key.strip()).isprintable():
            raise ValueError("the key has a line break or a control character in it")
        self.host, self.secure = parts.hostname, parts.scheme == "https"
        self.port = parts.port or (443 if self.secure else 80)
        self._start = f"POST {parts.path.rstrip('/')}"
        self._headers = (
            f" HTTP/1.1\r\nHost: {parts.netloc.rpartition('@')[2]}\r\nAuthorization: Bearer {key}\r\n"
            "Content-Type: application/json\r\nContent-Length: "
        )

    def request(self, path: str, body: bytes) -> bytes:
        return f"{self._start}{path}{self._headers}{len(body)}\r\n\r\n".encode() + body


@cache
def tls() -> ssl.SSLContext:
    return ssl.create_default_context()


class Reply(NamedTuple):
    status: int
    body: bytes
    reusable: bool  # whether the connection is


def parse(received: bytes, closed: bool) -> Reply | None:
    """The reply, once all of it has come."""
    if head := HEAD.match(received):
        headers, body = head[0].lower(), received[head.end() :]
        reusable = not closed and b"\nconnection: close" not in headers
        if b"\ntransfer-encoding: chunked" in headers:
            if body.endswith(b"0\r\n\r\n") and (whole := _joined(body)) is not None:
                return Reply(int(head[1]), whole, reusable)
        elif len(body) >= int(length[1]) if (length := LENGTH.search(headers)) else closed:
            return Reply(int(head[1]), body, reusable)
    if len(received) > LONGEST_REPLY:
        raise ValueError("the reply is far too long")
    if closed:
        raise ConnectionResetError("the connection closed before the reply was whole")
    return None


def _joined(chunked: bytes) -> bytes | None:
    chunks, at = list[bytes](), 0
    while (end := chunked.find(b"\r\n", at)) > at:
        if not (size := int(chunked[at:end].partition(b";")[0], 16)):
            return b"".join(chunks)
        chunks.append(chunked[end + 2 : end + 2 + size])
        at = end + 4 + size
    return None
