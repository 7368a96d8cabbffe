"""The daily commands' whole processes at 10,000 items, against `python -c pass`."""

from mneia_tui.memory.store import Filter, Store
from mneia_tui.team import sharing
from tests.bench.bench_hooks import bare, compile_sources, project
from tests.bench.measure import compare, process_cost
from tests.commands import MNEIA, git

SHARED_FILES = 200
TARGETS = {"--version": 10, "status": 10, "list": 41, "check": 22, "doctor": 90, "search ka": None}


def run(scratch):
    compile_sources()
    root = project(scratch / "shop", 10_000)
    with Store.open(root) as store:
        confirmed = store.items(store.ids(Filter(("active",), confirmed_by="person")))
        sharing.share(store, [item.id for item in confirmed[:SHARED_FILES]])
    for path in (glob.replace("*", "x") for item in confirmed for glob in item.paths):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    git("add", ".", cwd=root)
    for words, target in TARGETS.items():

        def cost(words=words):
            return process_cost([MNEIA, *words.split()], cwd=root)[0]

        yield compare(f"mneia {words}", cost, bare, target=target, rounds=11)
