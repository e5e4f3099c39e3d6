"""One file for each kind of move."""
