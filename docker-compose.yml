# `make deploy` adds any missing secrets to .env and starts this.
# To judge uploaded solutions too, put COMPOSE_PROFILES=judge in .env.

x-gridproof: &gridproof
  build: {context: ., target: service}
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

# Workers run other people's code, so they are not given the secrets that only the API needs.
x-worker-environment: &worker-environment
  <<: *stores
  GRIDPROOF_TOKEN: ""
  GRIDPROOF_TOKEN_FILE: ""
  GRIDPROOF_READ_TOKEN: ""
  GRIDPROOF_READ_TOKEN_FILE: ""
  GRIDPROOF_WEBHOOK_URL: ""
  GRIDPROOF_WEBHOOK_URL_FILE: ""
  GRIDPROOF_WEBHOOK_SECRET: ""
  GRIDPROOF_WEBHOOK_SECRET_FILE: ""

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
      test:  # It has no spaces, because Podman 4.3 would split it at each.
        - CMD
        - python
        - -c
        - __import__("urllib.request").request.urlopen("http://127.0.0.1:8000/healthz")
      interval: 15s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *gridproof
    command: [worker, --workers, "2"]
    environment: *worker-environment
    volumes:
      - kernels:/home/gridproof/.cache
    healthcheck: &worker-health
      test: [CMD, python, -P, -m, workers.health]
      interval: 30s
      timeout: 10s
      start_period: 60s

  judge:
    <<: *gridproof
    profiles: [judge]
    build: {context: ., target: judge}
    command: [worker, --workers, "2", --judge]
    environment: *worker-environment
    healthcheck: *worker-health
    # The sandbox makes namespaces and mounts /proc, which a container normally may not.
    # Podman 4.3 has another name for the last option: put JUDGE_PROC=unmask=ALL in .env.
    # An Ubuntu 24.04 host needs a profile in JUDGE_APPARMOR: see docs/deploy.md.
    security_opt:
      - seccomp=unconfined
      - apparmor=${JUDGE_APPARMOR:-unconfined}
      - ${JUDGE_PROC:-systempaths=unconfined}
    cap_drop: [ALL]
    mem_limit: ${JUDGE_MEMORY:-4g}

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
