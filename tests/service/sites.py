"""A customer's site, and a slow network between it and the service."""

import queue
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Server(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, headers, body):
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Site(Server):
    """Serves `pages`. What a page posts to it appears in `told`."""

    def __init__(self):
        self.pages, self.told = pages, told = {}, queue.Queue()

        class Pages(Handler):
            def do_GET(self):
                self.reply(
                    200, {"content-type": "text/html; charset=utf-8"}, pages.get(self.path, "").encode()
                )

            def do_POST(self):
                told.put(self.rfile.read(int(self.headers["content-length"])).decode())
                self.reply(204, {}, b"")

        super().__init__(Pages)


class Network(Server):
    """Passes requests on to `target`, after `delay` seconds and while `open` is set. Notes them in `seen`."""

    def __init__(self, target):
        self.delay, self.open, self.seen, network = 0.0, threading.Event(), [], self
        self.open.set()

        class Relay(Handler):
            def do_GET(self):
                network.seen.append(f"{self.command} {self.path.partition('?')[0].rpartition('/')[2]}")
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                network.open.wait()
                headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
                with suppress(httpx.TransportError):
                    reply = httpx.request(
                        self.command,
                        target + self.path,
                        headers=headers,
                        content=body,
                        trust_env=False,
                        verify=False,
                    )
                    time.sleep(network.delay * (self.command != "GET"))
                    self.reply(reply.status_code, reply.headers, reply.content)

            do_POST = do_OPTIONS = do_GET

        super().__init__(Relay)

    def close(self):
        self.open.set()
        super().close()
