"""Keys, decision ids and the hashes that stand for visitors. All depend on one random secret per database."""

import base64
import hmac
import json
import re
import secrets
import struct
from hashlib import blake2b
from typing import NamedTuple, get_args

from adswitch.experiment.core import Choice
from adswitch.policies.attributes.codebook import Context
from adswitch.service.callers import Role
from adswitch.service.ledger.database import Database

DECISION_ID = re.compile(r"[0-9a-f]{32}")
OFFER_ID = re.compile(r"[A-Za-z0-9_-]{76,}")
ROLES: tuple[Role, ...] = get_args(Role.__value__)
_SIGNED = struct.Struct(">q")
_OFFER = struct.Struct(">IdqHdd?BI")  # The last number only makes each one different.
SIGNATURE_BYTES = 13


class Offer(NamedTuple):
    """A choice that is stored nowhere but in its signed id, until it is shown."""

    experiment: int
    time: float
    visitor: int | None
    choice: Choice
    context: Context | None = None


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database
        with database.write() as transaction:
            first = (1, secrets.token_hex(32), "", "", 0.0, "")
            transaction.insert("adswitch_server", [first], "ON CONFLICT DO NOTHING")
            self._secret = bytes.fromhex(transaction.run("SELECT secret FROM adswitch_server")[0][0])
        self._key_hasher = blake2b(key=self._secret, person=b"key", digest_size=32)
        self._claim_hasher = blake2b(key=self._secret, person=b"claim", digest_size=8)
        self._id_hasher = blake2b(key=self._secret, person=b"id", digest_size=8)
        self._roles: dict[str, Role] = {}  # by a key's hash
        self._given: dict[Role, str | None] = {}

    def install(self, admin: str | None, client: str | None, page: str | None = None) -> dict[Role, str]:
        """Store hashes of the given keys, and make any key that is still missing. Return those made."""
        self._given = dict(zip(ROLES, (admin, client, page), strict=True))
        with self._database.write() as transaction:
            transaction.lock_administration()
            [stored] = transaction.run("SELECT admin_hash, client_hash, page_hash FROM adswitch_server")
            hashes, made = dict(zip(ROLES, stored, strict=True)), dict[Role, str]()
            for role, given in self._given.items():
                if not (given or hashes[role]):
                    new = "admin-" + secrets.token_hex(20)
                    given = made[role] = (
                        new if role == "admin" else self._derive(role, admin or made.get("admin"))
                    )
                hashes[role] = self._hash(given) if given else hashes[role]
            self._roles = {hashed: role for role, hashed in hashes.items()}
            if len(self._roles) < len(ROLES):
                raise ValueError(
                    "the admin, client and page keys must differ: web pages make the page key public"
                )
            sql = "UPDATE adswitch_server SET admin_hash = ?, client_hash = ?, page_hash = ?"
            transaction.run(sql, *hashes.values())
        return made

    def role(self, key: str) -> Role | None:
        # The hash has a secret key, so the time that a lookup takes tells nothing.
        return self._roles.get(self._hash(key))

    def reveal(self, role: Role, admin: str | None = None) -> str | None:
        """The client or page key, if it was given to this server or can be made again."""
        key = self._given.get(role) or self._derive(role, admin)
        return key if self.role(key) == role else None

    def _derive(self, role: Role, admin: str | None) -> str:
        """So that the dashboard can show a key of which only the hash is stored."""
        source = (admin or "").encode() if role == "client" else b""
        return (
            f"{role}-" + blake2b(source, key=self._secret, person=role.encode(), digest_size=20).hexdigest()
        )

    def webhook_secret(self, experiment: str) -> bytes:
        return blake2b(experiment.encode(), key=self._secret, person=b"webhook", digest_size=32).digest()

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

    def offer_id(self, offer: Offer) -> str:
        packed = _OFFER.pack(
            offer.experiment, offer.time, offer.visitor or 0, *offer.choice, secrets.randbits(32)
        )
        if offer.context:
            text = json.dumps(offer.context, separators=(",", ":")).encode()
            packed += text + b" " * (-len(text) % 3)  # Base64 then needs no padding.
        return base64.urlsafe_b64encode(packed + self._signature(packed)).decode()

    def read_offer_id(self, offer_id: str) -> Offer | None:
        raw = (
            base64.urlsafe_b64decode(offer_id)
            if OFFER_ID.fullmatch(offer_id) and not len(offer_id) % 4
            else b""
        )
        packed, signature = raw[:-SIGNATURE_BYTES], raw[-SIGNATURE_BYTES:]
        if not (raw and hmac.compare_digest(signature, self._signature(packed))):
            return None
        experiment, time, visitor, arm, probability, holdout, held, pool, _ = _OFFER.unpack_from(raw)
        choice, context = Choice(arm, probability, holdout, int(held), pool), packed[_OFFER.size :]
        return Offer(experiment, time, visitor or None, choice, json.loads(context) if context else None)

    def _signature(self, packed: bytes) -> bytes:
        return blake2b(packed, key=self._secret, person=b"offer", digest_size=SIGNATURE_BYTES).digest()
