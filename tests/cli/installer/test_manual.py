import re
from pathlib import Path

import pytest

from tests.cli.installer.desk import CLIENTS, write

PAGES = Path(__file__).parents[3] / "docs/clients"


@pytest.mark.parametrize("client", CLIENTS)
def test_the_manual_set_up_is_what_an_install_writes(desk, client):
    page = (PAGES / f"{client}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```(?:json|toml)\n(.*?)```", page, re.DOTALL)
    for path, block in zip(desk.files(client, "user").paths, blocks, strict=True):
        assert path.name in page
        write(path, block)

    desk.change(program=("/path/to/mneia",))
    for change in desk.plan(client, scope="user").changes:
        if change.path in desk.files(client, "user").paths:
            assert not re.search(r"(?m)^[-+] (?!permissions|statusLine)", change.diff)
