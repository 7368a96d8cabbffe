"""What the clients run. The agent waits for these modules, so they import next to nothing."""
