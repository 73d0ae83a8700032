# docker compose up --build --scale worker=4
name: hopfield

x-hopfield: &hopfield
  build: .
  restart: unless-stopped
  # Both kinds drain for up to 10 s after SIGTERM.
  stop_grace_period: 20s
  depends_on:
    redis:
      condition: service_healthy

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 180s

services:
  redis:
    image: docker.io/library/redis:8
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      # Only this project's network reaches it: no port is published.
      - --protected-mode
      - "no"
    volumes:
      - networks:/data
    restart: unless-stopped
    healthcheck:
      <<: *healthcheck
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]

  server:
    <<: *hopfield
    command: ["server"]
    environment:
      HOPFIELD_REDIS_URL: redis://redis:6379
      HOPFIELD_HOST: 0.0.0.0
      HOPFIELD_HEARTBEAT_FILE: /tmp/heartbeat
      HOPFIELD_METRICS_PORT: "9464"
      # The port is published on loopback only. Set a token before publishing it further.
      HOPFIELD_ALLOW_ANONYMOUS: "true"
      HOPFIELD_TOKEN: ${HOPFIELD_TOKEN:-}
      HOPFIELD_READ_TOKEN: ${HOPFIELD_READ_TOKEN:-}
    ports:
      - 127.0.0.1:50051:50051
    healthcheck:
      <<: *healthcheck
      test: ["CMD-SHELL", "find /tmp/heartbeat -newermt '-5 seconds' | grep -q ."]

  worker:
    <<: *hopfield
    command: ["worker"]
    environment:
      HOPFIELD_REDIS_URL: redis://redis:6379
      HOPFIELD_HEARTBEAT_FILE: /tmp/heartbeat
    healthcheck:
      <<: *healthcheck
      test: ["CMD-SHELL", "find /tmp/heartbeat -newermt '-5 seconds' | grep -q ."]

volumes:
  networks:
