"""What can be asked of a fit: its options, families and priors."""
