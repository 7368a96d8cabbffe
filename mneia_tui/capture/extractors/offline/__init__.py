"""Rules that find what was said in so many words, with no model and no network."""

from mneia_tui.capture.extractors.offline.corrections import CORRECTION
from mneia_tui.capture.extractors.offline.extractor import OfflineExtractor
from mneia_tui.memory.item import STATED_BY_ASSISTANT, STATED_BY_PERSON

__all__ = ["CORRECTION", "STATED_BY_ASSISTANT", "STATED_BY_PERSON", "OfflineExtractor"]
