"""Files that go in and out: exports, instruction files, and other tools' formats."""
