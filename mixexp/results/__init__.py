"""What a model is asked, read and checked, and its answers: numbers with their sentences."""
