"""The examples of docs/serve.md that need a running service."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.needs import unavailable
from tests.service.servers import ADMIN, CLIENT

PAGE = Path(__file__).parents[2] / "docs/serve.md"


def test_the_examples_work(web):
    if not shutil.which("curl"):
        unavailable("curl")
    page = (
        PAGE.read_text("utf-8").replace("http://127.0.0.1:8000", web.url).replace("your client key", CLIENT)
    )
    environment = os.environ | {"ADSWITCH_ADMIN_KEY": ADMIN, "ADSWITCH_CLIENT_KEY": CLIENT, "no_proxy": "*"}
    for command in re.findall(r"^\$ (curl (?:.*\\\n)*.*)", page, re.MULTILINE):
        reply = json.loads(subprocess.check_output(["bash", "-c", command], env=environment))
        environment["ID"] = reply.get("id", "")
    assert reply == {"status": "accepted"}
    code = "".join(re.findall(r"```text\n(.*?)```", page, re.DOTALL)).replace("timeout=0.5", "timeout=60")
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert web.total(name="headline") == web.total("reward", "headline") == 3
