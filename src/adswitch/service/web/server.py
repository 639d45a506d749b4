"""Start the service on a socket, and stop it cleanly."""

import gc
import os
import signal
import socket
from contextlib import closing

import uvicorn

from adswitch.experiment.experiment import warm_up
from adswitch.experiment.settings import Arm, Settings
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.keys import Role
from adswitch.service.ledger.ledger import Ledger
from adswitch.service.ledger.store import SETTINGS
from adswitch.service.web.app import create_app
from adswitch.service.web.service import Service

SHUTDOWN_SECONDS = 15


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A bound socket and its URL. Binding comes first, so that a busy port costs no newly made keys."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    if os.name == "posix":  # On Windows this option would let two servers share a port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise OSError(f"cannot listen on {host} port {port}: {error.strerror}; try --port") from error
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def open_ledger(location: str, admin: str | None, client: str | None) -> tuple[Ledger, dict[Role, str]]:
    """A ledger with its policies compiled, and any keys that had to be made."""
    ledger = Ledger(Database(location))
    with ledger.database.read() as transaction:
        stored = [
            SETTINGS.validate_json(row[0])
            for row in transaction.run("SELECT settings FROM adswitch_settings")
        ]
    for settings in {each.policy: each for each in [Settings([Arm("a"), Arm("b")]), *stored]}.values():
        warm_up(settings)
    return ledger, ledger.keys.install(admin, client)


def prepare(ledger: Ledger, sample: dict[str, str] | None = None) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(Service(ledger), sample),
        ws="none",
        lifespan="on",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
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
    gc.freeze()  # Numba's many objects would otherwise be walked by every full collection.
    with closing(ledger.database):
        server.run([listener])
