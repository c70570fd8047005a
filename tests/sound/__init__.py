"""Sound: its place on the frames' clock, its samples, its cost and its failures."""
