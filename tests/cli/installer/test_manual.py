import re
from pathlib import Path

import pytest

from tests.cli.installer.desk import CLIENTS, write

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("client", CLIENTS)
def test_the_manual_set_up_is_what_an_install_writes(desk, client):
    for path in desk.files(client, "user").paths:
        assert path.name in (DOCS / "clients.md").read_text("utf-8")
        write(path, (DOCS / "examples" / client / path.name.lstrip(".")).read_text("utf-8"))

    desk.change(program=("/path/to/mneia",))
    for change in desk.plan(client, scope="user").changes:
        if change.path in desk.files(client, "user").paths:
            assert not re.search(r"(?m)^[-+] (?!permissions|statusLine)", change.diff)
