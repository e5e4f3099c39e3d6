"""The desktop's windows, its map tool and its worker thread."""
