# A primary, two replicas and three sentinels in place of the one Redis:
#   docker compose -f docker-compose.yml -f deploy/compose.replicated.yml up
#
# An event is acknowledged once a replica has it, so one must be left after a failover.
# Addresses are fixed, as a stopped container's name no longer resolves, which stalls a sentinel.
# Roles are kept in a file on each volume, which a failover rewrites, so they outlast a restart.

x-node: &node
  image: redis:7.2-bookworm
  restart: unless-stopped
  user: redis
  command:
    - sh
    - -c
    - >-
      test -f /data/redis.conf || echo "$$FIRST_ROLE" > /data/redis.conf;
      exec sh /etc/eigenlink/start.sh /data
      redis-server /data/redis.conf --bind 0.0.0.0 --port 6379 --dir /data --save ""
      --appendonly yes --appendfsync always --maxmemory-policy noeviction
  healthcheck:
    test: [CMD, redis-cli, -e, -p, "6379", ping]
    interval: 5s
    start_period: 5m

x-replica: &replica
  FIRST_ROLE: replicaof 172.29.202.10 6379
  EIGENLINK_REDIS_MAXMEMORY: ${EIGENLINK_REDIS_MAXMEMORY:-}

x-sentinel: &sentinel
  image: redis:7.2-bookworm
  restart: unless-stopped
  user: redis
  command:
    - sh
    - -c
    - >-
      test -f /data/sentinel.conf || printf 'sentinel %s\n'
      'monitor eigenlink 172.29.202.10 6379 2'
      'down-after-milliseconds eigenlink 5000'
      'failover-timeout eigenlink 30000' > /data/sentinel.conf;
      exec redis-server /data/sentinel.conf --sentinel --bind 0.0.0.0 --port 26379 --dir /data
  healthcheck:
    test: [CMD, redis-cli, -e, -p, "26379", sentinel, ckquorum, eigenlink]
    interval: 5s
    start_period: 1m

x-role: &role
  environment:
    REDIS_URL: redis+sentinel://172.29.202.21:26379,172.29.202.22:26379,172.29.202.23:26379/eigenlink
  depends_on:
    replica-1: {condition: service_healthy}
    sentinel-1: {condition: service_healthy}

services:
  redis:
    <<: *node
    environment: {FIRST_ROLE: ""}
    networks: {default: {ipv4_address: 172.29.202.10}}
  replica-1:
    <<: *node
    environment: *replica
    volumes: ["replica-1:/data", "./deploy/redis:/etc/eigenlink:ro,z"]
    networks: {default: {ipv4_address: 172.29.202.11}}
  replica-2:
    <<: *node
    environment: *replica
    volumes: ["replica-2:/data", "./deploy/redis:/etc/eigenlink:ro,z"]
    networks: {default: {ipv4_address: 172.29.202.12}}
  sentinel-1:
    <<: *sentinel
    volumes: ["sentinel-1:/data"]
    networks: {default: {ipv4_address: 172.29.202.21}}
  sentinel-2:
    <<: *sentinel
    volumes: ["sentinel-2:/data"]
    networks: {default: {ipv4_address: 172.29.202.22}}
  sentinel-3:
    <<: *sentinel
    volumes: ["sentinel-3:/data"]
    networks: {default: {ipv4_address: 172.29.202.23}}
  api: *role
  worker: *role

networks:
  default:
    ipam:
      config:
        - {subnet: 172.29.202.0/24, ip_range: 172.29.202.128/25}

volumes:
  replica-1:
  replica-2:
  sentinel-1:
  sentinel-2:
  sentinel-3:
