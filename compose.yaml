# keygait on PostgreSQL. It needs three secrets in .env: docs/deployment.md shows how to make them.
x-container: &container
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true

services:
  keygait:
    <<: *container
    image: keygait
    depends_on:
      postgres:
        condition: service_healthy
    # Plain HTTP, so only this machine can reach it. Put a proxy with TLS in front.
    ports:
      - 127.0.0.1:${KEYGAIT_PUBLISHED_PORT:-8000}:8000
    environment:
      KEYGAIT_DB: postgresql://keygait@postgres/keygait
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      KEYGAIT_ENCRYPTION_KEY: ${KEYGAIT_ENCRYPTION_KEY:?set it in .env}
      KEYGAIT_API_KEY: ${KEYGAIT_API_KEY:-}
      KEYGAIT_ADMIN_KEYS: ${KEYGAIT_ADMIN_KEYS:-}
      KEYGAIT_DECIDE_KEYS: ${KEYGAIT_DECIDE_KEYS:-}
      KEYGAIT_METRICS_KEYS: ${KEYGAIT_METRICS_KEYS:-}
      KEYGAIT_FMR: ${KEYGAIT_FMR:-}
      KEYGAIT_HISTORY_DAYS: ${KEYGAIT_HISTORY_DAYS:-}
      KEYGAIT_SHADOW: ${KEYGAIT_SHADOW:-}
      KEYGAIT_WORKERS: ${KEYGAIT_WORKERS:-2}
    volumes:
      - keygait:/var/lib/keygait

  # `docker compose up course` runs the course app alone, on a SQLite store of its own.
  # `docker compose logs course` shows the teacher's first link.
  course:
    <<: *container
    command: course
    profiles: [course]
    ports:
      - 127.0.0.1:${KEYGAIT_COURSE_PORT:-8001}:8000
    environment:
      KEYGAIT_URL: ${KEYGAIT_COURSE_URL:-http://127.0.0.1:${KEYGAIT_COURSE_PORT:-8001}}
      KEYGAIT_ENCRYPTION_KEY: ${KEYGAIT_ENCRYPTION_KEY:?set it in .env}
    volumes:
      - course:/var/lib/keygait

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    # A replica that vanishes in a transaction must not keep a person's row locked.
    command: postgres -c idle_in_transaction_session_timeout=120s
    environment:
      POSTGRES_USER: keygait
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username keygait
      interval: 5s
      retries: 12

volumes:
  course:
  keygait:
  postgres:
