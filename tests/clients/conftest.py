from tests.clients.rig.fixtures import sandbox

__all__ = ["sandbox"]
