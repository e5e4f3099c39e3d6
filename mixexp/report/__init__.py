"""Results as files for other people: an HTML report, and tables for a spreadsheet."""
