"""What can be used but deserves a second look. Each doubt is a sentence for the user."""


class Remark(str):
    """A doubt that names no row and quotes no cell but a level. Files and reports keep no other."""
