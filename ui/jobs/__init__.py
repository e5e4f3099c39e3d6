"""One function for each thing that a user does, behind both the dialogs and Processing."""
