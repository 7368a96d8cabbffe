"""The command line, hooks, MCP server and installer: thin surfaces over `mneia_tui`."""
