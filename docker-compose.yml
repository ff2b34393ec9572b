# `make deploy` writes random secrets to .env and starts this.

x-gridproof: &gridproof
  build: .
  env_file: .env
  restart: unless-stopped
  init: true
  stop_grace_period: 20s
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

# These two replace any in .env. Change them here to use servers of your own.
x-stores: &stores
  GRIDPROOF_DATABASE_URL: postgresql://gridproof:${POSTGRES_PASSWORD:?run make deploy}@postgres:5432/gridproof
  GRIDPROOF_BROKER_URL: redis://:${REDIS_PASSWORD:?run make deploy}@redis:6379/0

services:
  api:
    <<: *gridproof
    command: [api, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *stores
      GRIDPROOF_TOKEN: ${GRIDPROOF_TOKEN:-}
      GRIDPROOF_READ_TOKEN: ${GRIDPROOF_READ_TOKEN:-}
    ports:
      - ${PUBLISH_AT:-127.0.0.1:8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/healthz")
      interval: 15s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *gridproof
    command: [worker, --workers, "2"]
    environment: *stores
    volumes:
      - kernels:/home/gridproof/.cache
    healthcheck:
      test: [CMD, python, -P, -m, workers.health]
      interval: 30s
      timeout: 10s
      start_period: 60s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: gridproof
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make deploy}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gridproof]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    restart: unless-stopped
    # Messages are only hints, so Redis keeps nothing on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run make deploy}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make deploy}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  kernels:
  postgres:
