# Any base with Python 3.11 or later and its venv module will do: --build-arg BASE=...
ARG BASE=docker.io/library/python:3.12-slim

FROM ${BASE} AS build
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN python3 -m venv /opt/keygait \
    && /opt/keygait/bin/pip install --no-cache-dir "/source[serve,course,postgres]"

FROM ${BASE}
COPY --from=build /opt/keygait /opt/keygait
RUN install -d -o 10001 -g 10001 -m 0700 /var/lib/keygait
# A number, so that Kubernetes can check runAsNonRoot.
USER 10001:10001
# The data folder is /var/lib/keygait. It holds the store and its key unless you name others.
ENV PATH=/opt/keygait/bin:$PATH \
    XDG_DATA_HOME=/var/lib \
    XDG_CONFIG_HOME=/var/lib \
    KEYGAIT_HOST=0.0.0.0 \
    KEYGAIT_LOG_FORMAT=json
VOLUME /var/lib/keygait
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=6s --start-period=30s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.getenv('KEYGAIT_PORT') or 8000)); c.request('HEAD', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["keygait"]
# Give `course` instead for the course app.
CMD ["serve"]
