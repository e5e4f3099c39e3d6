"""The blended mixture of experts: its gates, noise, spatial field, priors and draws."""
