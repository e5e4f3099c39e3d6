"""Reading, writing and styling layers."""
