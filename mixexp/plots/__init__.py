"""Figures for dialogs, reports and notebooks. They use neither Qt nor pyplot."""
