"""One file for each move or reversible pair."""
