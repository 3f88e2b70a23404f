"""The course app: it collects students' writing, and shows their teacher the class review."""
