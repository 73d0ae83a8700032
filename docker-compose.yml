# docker compose up --build --scale worker=4
name: hopfield

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 180s

x-hopfield: &hopfield
  build: .
  restart: unless-stopped
  read_only: true
  # Each kind drains for up to 10 s after SIGTERM.
  stop_grace_period: 20s
  volumes:
    - secrets:/secrets:ro
  depends_on:
    secrets:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  healthcheck:
    <<: *healthcheck
    test: ["CMD-SHELL", "find /dev/shm/heartbeat -newermt '-5 seconds' | grep -q ."]

x-tokens: &tokens
  HOPFIELD_TOKEN: ${HOPFIELD_TOKEN:-}
  HOPFIELD_READ_TOKEN: ${HOPFIELD_READ_TOKEN:-}

services:
  # Makes Redis's password and remembers the tokens, and then exits.
  secrets:
    build: .
    entrypoint: ["sh", "/source/docker/secrets"]
    user: root
    network_mode: none
    environment: *tokens
    volumes:
      - secrets:/secrets
    healthcheck:
      disable: true

  # No port is published, but every user of the host can reach a container's address.
  redis:
    image: docker.io/library/redis:8
    command:
      - redis-server
      - /secrets/redis.conf
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
    volumes:
      - networks:/data
      - secrets:/secrets:ro
    restart: unless-stopped
    depends_on:
      secrets:
        condition: service_completed_successfully
    healthcheck:
      <<: *healthcheck
      test: ["CMD-SHELL", "REDISCLI_AUTH=$$(cat /secrets/redis-password) redis-cli ping | grep -q PONG"]

  server:
    <<: *hopfield
    command: ["server"]
    environment:
      <<: *tokens
      HOPFIELD_HOST: 0.0.0.0
      HOPFIELD_METRICS_PORT: "9464"
      # The port is published on loopback only. Set a token before publishing it further.
      HOPFIELD_ALLOW_ANONYMOUS: "true"
    ports:
      - 127.0.0.1:50051:50051

  worker:
    <<: *hopfield
    command: ["worker"]

  # The page and the HTTP API. It passes each caller's token on, and so gets none of the secrets.
  web:
    <<: *hopfield
    command: ["web", "--host", "0.0.0.0", "--target", "server:50051"]
    volumes: []
    # Uploads are read from here.
    tmpfs: /tmp
    environment:
      # As for the server, the port is published on loopback only.
      HOPFIELD_ALLOW_ANONYMOUS: "true"
      HOPFIELD_ALLOW_HOST: ${HOPFIELD_ALLOW_HOST:-}
      HOPFIELD_ALLOW_ORIGIN: ${HOPFIELD_ALLOW_ORIGIN:-}
    ports:
      - 127.0.0.1:8051:8051

volumes:
  networks:
  secrets:
