"""Keys, decision ids and the hashes that stand for visitors. All depend on one random secret per database."""

import hmac
import re
import secrets
import struct
from hashlib import blake2b
from typing import Literal

from adswitch.service.ledger.database import Database

Role = Literal["admin", "client"]
DECISION_ID = re.compile(r"[0-9a-f]{32}")
_SIGNED = struct.Struct(">q")


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database
        with database.write() as transaction:
            first = (1, secrets.token_hex(32), "", "", 0.0)
            transaction.insert("adswitch_server", [first], "ON CONFLICT DO NOTHING")
            self._secret = bytes.fromhex(transaction.run("SELECT secret FROM adswitch_server")[0][0])
        self._key_hasher = blake2b(key=self._secret, person=b"key", digest_size=32)
        self._claim_hasher = blake2b(key=self._secret, person=b"claim", digest_size=8)
        self._id_hasher = blake2b(key=self._secret, person=b"id", digest_size=8)
        self._admin_hash = self._client_hash = ""
        self._given_client_key: str | None = None

    def install(self, admin: str | None, client: str | None) -> dict[Role, str]:
        """Store hashes of the given keys, and make any key that is still missing. Return those made."""
        made: dict[Role, str] = {}
        with self._database.write() as transaction:
            transaction.lock_administration()
            [(admin_hash, client_hash)] = transaction.run(
                "SELECT admin_hash, client_hash FROM adswitch_server"
            )
            self._given_client_key = client
            if not (admin or admin_hash):
                admin = made["admin"] = "admin-" + secrets.token_hex(20)
            if not (client or client_hash):
                client = made["client"] = self._derive_client_key(admin or "")
            self._admin_hash = self._hash(admin) if admin else admin_hash
            self._client_hash = self._hash(client) if client else client_hash
            if self._admin_hash == self._client_hash:
                raise ValueError("the admin key must differ from the client key, which web pages make public")
            transaction.run(
                "UPDATE adswitch_server SET admin_hash = ?, client_hash = ?",
                self._admin_hash,
                self._client_hash,
            )
        return made

    def role(self, key: str) -> Role | None:
        hashed = self._hash(key)
        if hmac.compare_digest(hashed, self._client_hash):
            return "client"
        return "admin" if hmac.compare_digest(hashed, self._admin_hash) else None

    def client_key(self, admin: str) -> str | None:
        """The client key, if it was given to this server or made from this admin key."""
        key = self._given_client_key or self._derive_client_key(admin)
        return key if self.role(key) == "client" else None

    def _derive_client_key(self, admin: str) -> str:
        # Derived, so that the dashboard can put it in the snippet although only its hash is stored.
        return (
            "client-"
            + blake2b(admin.encode(), key=self._secret, person=b"client", digest_size=20).hexdigest()
        )

    def _hash(self, key: str) -> str:
        hasher = self._key_hasher.copy()
        hasher.update(key.encode())
        return hasher.hexdigest()

    def claim(self, experiment: int, kind: str, caller_id: str | int) -> int:
        """The number under which the id of a visitor, a request or an event is stored."""
        hasher = self._claim_hasher.copy()
        hasher.update(f"{experiment} {kind} {caller_id}".encode())
        return int.from_bytes(hasher.digest(), signed=True)

    def decision_id(self, serial: int, token: int) -> str:
        """A random token, which a reward must match, and the row's serial, masked to hide the traffic."""
        packed = _SIGNED.pack(token)
        return (packed + (serial ^ self._mask(packed)).to_bytes(8)).hex()

    def read_decision_id(self, decision_id: str) -> tuple[int, int]:
        """The serial and token. What is no id at all gives serial 0, which no decision has."""
        if not DECISION_ID.fullmatch(decision_id):
            return 0, 0
        raw = bytes.fromhex(decision_id)
        serial = int.from_bytes(raw[8:]) ^ self._mask(raw[:8])
        return (serial, _SIGNED.unpack(raw[:8])[0]) if serial < 1 << 63 else (0, 0)

    def _mask(self, token: bytes) -> int:
        hasher = self._id_hasher.copy()
        hasher.update(token)
        return int.from_bytes(hasher.digest())
