import pytest

from tests.app.scenes import SCENES, play, stage


@pytest.mark.parametrize("name", SCENES)
def test_looks_as_it_did(name, snap_compare, home, monkeypatch):
    scene = SCENES[name]
    app = stage(scene, home, monkeypatch)
    assert snap_compare(
        app, run_before=lambda pilot: play(pilot, scene.keys), terminal_size=scene.size
    )
