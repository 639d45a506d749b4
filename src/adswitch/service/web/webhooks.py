"""Tell each experiment's webhook of its events, signed as the Standard Webhooks specification says."""

import hmac
import html
import json
import logging
import time
import urllib.request
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from adswitch.experiment.counters import NEVER
from adswitch.service.ledger.journal import COUNT_BITS
from adswitch.service.ledger.ledger import Ledger
from adswitch.service.ledger.store import stored_settings

TIMEOUT_SECONDS = 10
LEASE_SECONDS = 4 * TIMEOUT_SECONDS  # No other server tries for this long.
LONGEST_PAUSE, MOST_ATTEMPTS = 3600, 36  # The pauses double, so it gives up after about a day.
AT_A_TIME = 32
log = logging.getLogger(__name__)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


class Webhooks:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._threads = ledger, ThreadPoolExecutor(AT_A_TIME, "webhook")
        self._busy: set[int] = set()  # experiments, so that a slow receiver holds one thread only

    def send_due(self) -> None:
        """Each experiment's oldest event that is not yet delivered, if it is due."""
        with self._ledger.database.read() as transaction:
            rows = transaction.run("SELECT serial, due FROM adswitch_events WHERE due < ?", NEVER)
        for number, (serial, due) in {
            row[0] >> COUNT_BITS: row for row in sorted(rows, reverse=True)
        }.items():
            if due <= time.time() and number not in self._busy:
                self._busy.add(number)
                self._threads.submit(self._send, number, serial, due)

    def _send(self, number: int, serial: int, due: float) -> None:
        database = self._ledger.database
        try:
            with database.write() as transaction:
                sql = "UPDATE adswitch_events SET due = ? WHERE serial = ? AND due = ?"
                sql += " RETURNING event, attempts"
                if not (claimed := transaction.run(sql, time.time() + LEASE_SECONDS, serial, due)):
                    return
                [(event, attempts)] = claimed
                [(name,)] = transaction.run("SELECT name FROM adswitch_experiments WHERE id = ?", number)
                address = stored_settings(transaction, number).webhook
            attempts = attempts + 1 if address and not self._delivered(address, name, event) else 0
            due = (
                time.time() + min(2 ** (attempts - 1), LONGEST_PAUSE)
                if 0 < attempts < MOST_ATTEMPTS
                else NEVER
            )
            with database.write() as transaction:
                transaction.run(
                    "UPDATE adswitch_events SET due = ?, attempts = ? WHERE serial = ?", due, attempts, serial
                )
        except Exception as error:
            log.error("A webhook is held up: %s", error)
        finally:
            self._busy.discard(number)

    def _delivered(self, address: str, name: str, stored: str) -> bool:
        event, now = json.loads(stored), int(time.time())
        # Slack shows `text`, and would take <…> in it for a link or a mention.
        body = json.dumps(
            event | {"experiment": name, "text": html.escape(f"{name}: {event['text']}", quote=False)}
        )
        signature = hmac.digest(
            self._ledger.keys.webhook_secret(name), f"{event['id']}.{now}.{body}".encode(), "sha256"
        )
        headers = {
            "content-type": "application/json",
            "user-agent": "adswitch",
            "webhook-id": event["id"],
            "webhook-timestamp": str(now),
            "webhook-signature": "v1," + b64encode(signature).decode(),
        }
        try:
            request = urllib.request.Request(address, body.encode(), headers)
            urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS).close()
        except (OSError, ValueError, HTTPException) as error:
            log.warning("The webhook of %s did not take a message: %s", name, error)
            return False
        return True

    def close(self) -> None:
        """Waits for the messages under way, so that a restart sends none twice."""
        self._threads.shutdown(cancel_futures=True)
