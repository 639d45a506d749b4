"""adswitch serve"""

import os

import click

from adswitch.cli.output import json_option, note, print_json
from adswitch.extras import needs_extra

database_option = click.option(
    "--database",
    envvar="ADSWITCH_DATABASE",
    show_envvar=True,
    default="sqlite:///adswitch.db",
    metavar="URL",
    help="A SQLite file, or postgresql://user:password@host/name.",
)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, help="0 takes any free port."
)


@click.command()
@database_option
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@port_option
@click.option(
    "--trusted-proxies",
    envvar="ADSWITCH_TRUSTED_PROXIES",
    show_envvar=True,
    default="127.0.0.1,::1",
    metavar="ADDRESSES",
    help="Addresses or networks of proxies whose X-Forwarded-For header is believed.",
)
@click.option("--access-log", is_flag=True, help="Print a line for each request.")
@json_option
def command(
    database: str, host: str, port: int, trusted_proxies: str, access_log: bool, as_json: bool
) -> None:
    """Serve decisions and take rewards over HTTP, with a dashboard.

    The keys come from ADSWITCH_ADMIN_KEY, ADSWITCH_CLIENT_KEY and ADSWITCH_PAGE_KEY, or are made and shown at
    the first start.
    """
    with needs_extra("server"):
        from adswitch.service.web import server

    listener, url = server.listen(host, port)
    admin, client, page = (
        os.environ.get(f"ADSWITCH_{role}_KEY", "").strip() for role in ("ADMIN", "CLIENT", "PAGE")
    )
    ledger, made = server.open_ledger(database, admin, client, page)
    listener.listen()
    if as_json:
        print_json(
            {"url": url, "database": ledger.database.name} | {f"{r}_key": key for r, key in made.items()}
        )
    else:
        for role, key in made.items():
            note(f"New {role} key: {key}")
        if made:
            note("Keep them now: only their hashes are stored.")
        note(f"Serving {ledger.database.name} at {url} (the dashboard is there too). Ctrl-C stops.")
    server.run(server.prepare(ledger, None, trusted_proxies, access_log), listener, ledger)
