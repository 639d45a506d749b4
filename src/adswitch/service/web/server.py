"""Start the service on a socket, and stop it cleanly."""

import gc
import os
import signal
import socket
import sys
from contextlib import closing

import uvicorn

from adswitch.experiment.experiment import warm_up
from adswitch.service.callers import Role
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.ledger import Ledger
from adswitch.service.ledger.store import SETTINGS
from adswitch.service.web.app import create_app
from adswitch.service.web.connections import TimedProtocol
from adswitch.service.web.service import Service

SHUTDOWN_SECONDS = 15


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A bound socket and its URL. Binding comes first, so that a busy port costs no newly made keys."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Without it, a reply waits 40 ms.
    if os.name == "posix":  # On Windows this option would let two servers share a port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise OSError(f"cannot listen on {host} port {port}: {error.strerror}; try --port") from error
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def open_ledger(
    location: str, admin: str | None, client: str | None, page: str | None = None
) -> tuple[Ledger, dict[Role, str]]:
    """A ledger with its policies compiled, and any keys that had to be made."""
    ledger = Ledger(Database(location))
    with ledger.database.read() as transaction:
        stored = [
            SETTINGS.validate_json(row[0])
            for row in transaction.run("SELECT settings FROM adswitch_settings")
        ]
    kinds = {
        ("tracker:rewards=amount" if each.rewards == "amount" else each.policy, bool(each.attributes))
        for each in stored
    }
    for policy, attributes in {("tracker", False), *kinds}:
        warm_up(policy, attributes)
    return ledger, ledger.keys.install(admin, client, page)


def prepare(
    ledger: Ledger,
    sample: dict[str, str] | None = None,
    trusted_proxies: str = "127.0.0.1,::1",
    access_log: bool = False,
) -> uvicorn.Server:
    """The `trusted_proxies` are believed about a visitor's address."""
    config = uvicorn.Config(
        create_app(Service(ledger), sample),
        http=TimedProtocol,
        ws="none",
        lifespan="on",
        log_level="info" if access_log else "warning",
        access_log=access_log,
        forwarded_allow_ips=trusted_proxies,
        server_header=False,
        timeout_keep_alive=75,  # Longer than most proxies keep theirs, so that they close first.
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def run(server: uvicorn.Server, listener: socket.socket, ledger: Ledger) -> None:
    """Serve until SIGINT or SIGTERM, then answer the requests under way and return."""
    # Uvicorn raises the signal again when it has stopped; these handlers make that harmless.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    sys.setswitchinterval(0.0002)  # A decision passes between threads several times, also while one is busy.
    gc.freeze()  # Numba's many objects would otherwise be walked by every full collection.
    with closing(ledger.database):
        server.run([listener])
