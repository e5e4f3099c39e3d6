"""The numbers behind every result, from a fit's draws. The words for them are in wording/."""
