# `docker compose up`. Settings come from the environment or from .env: see docs/running/hosting.md.
name: eigenlink

x-role: &role
  build: {context: ., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - cache:/var/cache/eigenlink # one copy of each model, which every process maps
  depends_on:
    redis: {condition: service_healthy}

x-settings: &settings
  REDIS_URL: redis://redis:6379
  EIGENLINK_CACHE_DIR: /var/cache/eigenlink
  EIGENLINK_REDIS_DIR: /var/cache/eigenlink # Docker keeps this volume and Redis's on one disk
  EIGENLINK_LOG_LEVEL: ${EIGENLINK_LOG_LEVEL:-}

services:
  redis:
    image: redis:7.2-bookworm
    user: redis
    command: >-
      sh /etc/eigenlink/start.sh /data
      redis-server --bind 0.0.0.0 --port 6379 --dir /data --save ""
      --appendonly yes --appendfsync always --maxmemory-policy noeviction
    environment:
      EIGENLINK_REDIS_MAXMEMORY: ${EIGENLINK_REDIS_MAXMEMORY:-}
    restart: unless-stopped
    volumes:
      - redis:/data
      - ./deploy/redis:/etc/eigenlink:ro,z
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      start_period: 5m # a large store takes a while to load

  api:
    <<: *role
    command: eigenlink api --host 0.0.0.0 --port 8000
    environment:
      <<: *settings
      # Left empty, a key is generated on the first start and shown once in the log.
      EIGENLINK_SECRET_KEY: ${EIGENLINK_SECRET_KEY:-}
      EIGENLINK_PROCESSES: ${EIGENLINK_PROCESSES:-}
      EIGENLINK_RATE_LIMIT: ${EIGENLINK_RATE_LIMIT:-}
      EIGENLINK_TRUSTED_PROXIES: ${EIGENLINK_TRUSTED_PROXIES:-}
    ports:
      - 127.0.0.1:${EIGENLINK_PORT:-8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/readyz", timeout=4)
      interval: 10s
      start_period: 30s

  worker:
    <<: *role
    command: eigenlink worker
    environment:
      <<: *settings
      EIGENLINK_REFIT_SECONDS: ${EIGENLINK_REFIT_SECONDS:-}
      EIGENLINK_SOURCE_NETWORKS: ${EIGENLINK_SOURCE_NETWORKS:-}
    healthcheck:
      # The command restarts a worker that dies. This checks that the container can read the site.
      test: [CMD, eigenlink, status]
      interval: 60s
      start_period: 30s

volumes:
  redis:
  cache:
