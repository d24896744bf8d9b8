# The site scaled out. docs/deployment.md says how to write the .env file that this reads.
name: mashq

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://mashq:${POSTGRES_PASSWORD:?set it in .env}@postgres/mashq
    REDIS_URL: redis://redis/0
    MASHQ_SECRET_KEY: ${MASHQ_SECRET_KEY:?set it in .env}
    MASHQ_SEALING_KEYS: ${MASHQ_SEALING_KEYS:?set it in .env}
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_started

services:
  migrate:
    <<: *app
    command: mashq migrate
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *app
    command: mashq web --host 0.0.0.0
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      timeout: 8s
      start_period: 20s

  worker:
    <<: *app
    command: celery --quiet -A mashq worker --queues play

  scorer:
    <<: *app
    command: celery --quiet -A mashq worker --queues score --concurrency 1

  scheduler:
    <<: *app
    command: celery --quiet -A mashq beat

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mashq
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: pg_isready --host 127.0.0.1 --username mashq
      interval: 2s
      retries: 60

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds nothing that needs to outlive it.
    command: ["redis-server", "--save", "", "--maxmemory-policy", "noeviction"]

volumes:
  data:
  postgres:
