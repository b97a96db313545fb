# The scaled-out set-up on one machine. See docs/deployment.md.
x-sightbench: &sightbench
  build: .
  init: true
  restart: unless-stopped
  environment:
    SIGHTBENCH_DATABASE_URL: postgres://sightbench:${POSTGRES_PASSWORD:?choose one}@database/sightbench
    SIGHTBENCH_BROKER_URL: redis://broker
    SIGHTBENCH_URL: ${SIGHTBENCH_URL:-}
    # The port is open on loopback only, and a proxy there arrives from Docker's gateway.
    SIGHTBENCH_PROXY: "*"
  volumes:
    - home:/data

services:
  web:
    <<: *sightbench
    command: serve --host 0.0.0.0 --no-workers
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      database:
        condition: service_healthy
      broker:
        condition: service_started
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8000))"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *sightbench
    command: worker
    # gpus: all
    depends_on:
      web:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sightbench
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sightbench]
      interval: 2s
      start_period: 60s

  broker:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  home:
  database:
