"""A Django site with the usual middleware around the guide's view. It prints its port."""

from types import SimpleNamespace
from wsgiref.simple_server import make_server

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.template import Engine, RequestContext
from django.urls import path

from tests.examples.guide import blocks, watched_page


def signed_in(respond):
    def middleware(request):
        request.user = SimpleNamespace(pk=7, is_authenticated=True)
        request.session["seen"] = True
        return respond(request)

    return middleware


def page(request):
    template = Engine().from_string("{% csrf_token %}" + watched_page())
    return HttpResponse(template.render(RequestContext(request)))


if __name__ == "__main__":
    settings.configure(
        ALLOWED_HOSTS=["127.0.0.1"],
        SECRET_KEY="for this test",
        ROOT_URLCONF=__name__,
        SESSION_ENGINE="django.contrib.sessions.backends.cache",
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            f"{__name__}.signed_in",
        ],
    )
    application, guide = get_wsgi_application(), {"__name__": "guide"}
    exec(blocks("python")[0].replace("timeout=2", "timeout=60"), guide)
    urlpatterns = [path("", page), path("typing", guide["typing"])]
    with make_server("127.0.0.1", 0, application) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
