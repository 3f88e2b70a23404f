"""Launches over HTTP, one step at a time, as a browser with cookies takes them."""

import html
import re
from urllib.parse import parse_qs

import httpx

from tests.course.school import User

web = httpx.Client(timeout=60, trust_env=False)


def hidden(page):
    found = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def signed(platform, user, *role, **options):
    """The form that the platform has the browser post, and the cookie of its login."""
    login = web.get(platform.start(user, *role, **options))
    assert login.status_code == 303, login.text
    cookie = login.headers["set-cookie"].partition(";")[0]
    return hidden(web.get(login.headers["location"])), cookie


def post(platform, path, form, cookie=""):
    return web.post(f"{platform.tool}/lti/{path}", data=form, headers={"Cookie": cookie})


def launch(platform, user, *role, **options):
    return post(platform, "launch", *signed(platform, user, *role, **options))


def entered(school, answer):
    """The user whom a launch has signed in. `page` is where it sent them."""
    assert answer.status_code == 303, answer.text
    user = User(school, answer.headers["location"])
    (user.page,) = parse_qs(answer.headers["location"].partition("#")[2])["page"]
    return user


def set_essay(school, platform, teacher="teacher-1", **options):
    """A teacher opens a plain link, and makes it a new assignment."""
    chooser = launch(platform, teacher, "Instructor", **options)
    form = hidden(chooser) | {"choice": "new", "title": "Essay one", "prompt": "A place."}
    user = entered(school, post(platform, "choose", form))
    return user, user.page.removeprefix("/assignments/")
