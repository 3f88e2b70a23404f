"""How profiles grow: by enrolment, and by learning from matches."""
