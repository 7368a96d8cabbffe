"""What mneia does at each event of an agent's session.

The agent waits for these modules, so they import next to nothing.
"""
