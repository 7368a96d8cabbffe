"""The default extractor: rules over the shape of a conversation, with no model and no network."""

from mneia_tui.capture.extractors.offline.extractor import OfflineExtractor

__all__ = ["OfflineExtractor"]
