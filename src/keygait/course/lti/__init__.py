"""LTI 1.3: the course app as a tool in Moodle, Canvas or another learning platform."""
