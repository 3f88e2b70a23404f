"""Who typed which keystrokes of a document."""
