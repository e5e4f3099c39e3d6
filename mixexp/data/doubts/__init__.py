"""What can be used but deserves a second look. Each doubt is a sentence for the user."""
