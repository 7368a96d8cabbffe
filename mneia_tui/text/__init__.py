"""Working with people's words: search terms, masking, Markdown and safe display."""
