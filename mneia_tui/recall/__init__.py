"""From memory to the text that an agent is given."""
