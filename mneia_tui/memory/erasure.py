"""Erasure, for callers that hold a store."""

from mneia_tui.memory.store import Store

erase_texts = Store.erase_texts
scrub_if_due = Store.scrub_if_due
