"""Call the service from Python, with the standard library alone. Its trouble never reaches your page."""

from adswitch.client.asynchronous import AsyncClient
from adswitch.client.blocking import Client
from adswitch.client.calls import Decision

__all__ = ["AsyncClient", "Client", "Decision"]
