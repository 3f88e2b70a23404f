from tests.course.school import lesson, school, url  # noqa: F401
