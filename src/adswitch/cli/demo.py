"""adswitch demo"""

import tempfile
import threading
from pathlib import Path

import click

from adswitch.cli.output import json_option, note, print_json, print_table, say
from adswitch.cli.serve import port_option
from adswitch.extras import needs_extra

SECONDS = click.FloatRange(0, 1e6, min_open=True)


@click.command()
@port_option
@click.option("--flip-seconds", type=SECONDS, default=25, help="How long the visitors keep one favourite.")
@click.option("--seconds", type=SECONDS, help="Stop after this long.  [default: at Ctrl-C]")
@json_option
def command(port: int, flip_seconds: float, seconds: float | None, as_json: bool) -> None:
    """Watch the service adapt to simulated visitors whose taste flips. Nothing is kept."""
    with needs_extra("server"):
        from adswitch.service import demo
        from adswitch.service.web import server

    listener, url = server.listen("127.0.0.1", port)
    with tempfile.TemporaryDirectory(prefix="adswitch-demo-") as folder:
        ledger, keys = server.open_ledger(str(Path(folder) / "demo.db"), None, None)
        ledger.put(demo.EXPERIMENT, demo.SETTINGS)
        running = server.prepare(
            ledger, {"experiment": demo.EXPERIMENT, "key": keys["page"], "fallback": demo.OFFERS[0]}
        )
        listener.listen()
        note(f"Dashboard:    {url}/#key={keys['admin']}&experiment={demo.EXPERIMENT}")
        note(f"Sample page:  {url}/sample\nCtrl-C stops.")

        def visit() -> None:
            try:
                for favourite in demo.visit(
                    url, keys["client"], flip_seconds, seconds, lambda: running.should_exit
                ):
                    note(f"Visitors on phones now prefer “{favourite}”.")
            finally:
                running.should_exit = True

        threading.Thread(target=visit, daemon=True).start()
        server.run(running, listener, ledger)
        summary = ledger.read_whole(demo.EXPERIMENT).results()
        ledger.database.close()
    if as_json:
        return print_json(summary)
    print_table(
        ["Arm", "Decisions", "Clicks", "Traffic now"],
        [
            [name, f"{arm['decisions']:,}", f"{arm['reward']:,.0f}", f"{arm['weight']:.1%}"]
            for name, arm in summary["arms"].items()
        ],
    )
    for change in summary["changes"]:
        say(f"The best arm changed at {change['time']}, to “{change['best']}”.")
    return None
