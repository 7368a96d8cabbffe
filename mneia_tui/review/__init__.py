"""The queue, the cursor and the verdicts, with no user interface."""
