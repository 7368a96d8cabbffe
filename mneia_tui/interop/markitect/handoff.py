"""Handing a request to a package compiler. What a package holds is Markitect's business."""

from __future__ import annotations

import copy
import json
from collections.abc import Mapping
from typing import Any, Protocol

from mneia_tui.errors import MneiaError
from mneia_tui.interop.markitect import vocabulary
from mneia_tui.interop.markitect.activation import Plan, record
from mneia_tui.interop.markitect.validation import Document
from mneia_tui.memory.store import Store
from mneia_tui.text.redaction import redact

PACKAGE_COMPILED = "markitect.package_compiled"


class Compiler(Protocol):
    def compile(self, request: Document, /) -> Any:
        """Any JSON value."""


def hand_off(store: Store, plan: Plan, compiler: Compiler) -> Document:
    """The compiler's reply, wrapped and journaled. Only its `package_ref` is looked at."""
    request = plan.package_request
    try:
        reply = compiler.compile(copy.deepcopy(request))
        json.dumps(reply, allow_nan=False)
    except Exception as error:  # An adapter may fail in any way.
        raise MneiaError(
            f"The compiler {request['compiler']} failed: {redact(str(error))}.",
            "Nothing was recorded. Hand the plan off again once it works.",
        ) from error
    response = {"schema_version": vocabulary.PACKAGE_RESPONSE, "request_id": request["id"]}
    if isinstance(reply, Mapping) and "package_ref" in reply:
        response["package_ref"] = reply["package_ref"]
    response["response"] = reply
    record(store, PACKAGE_COMPILED, plan, {"package_response": response})
    return response
