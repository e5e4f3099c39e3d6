"""Writing files whole, versioned JSON and CSV."""
