"""What a review hands on: its findings, in words and as pages."""
