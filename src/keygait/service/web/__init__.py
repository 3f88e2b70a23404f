"""What any of keygait's web applications needs: a server, a log, limits, errors and pages."""
