"""Read the files that users bring: keystroke logs and score lists."""
