# In this folder: copy env.example to .env, fill it in, and run `docker compose up --build -d`.
name: torbel

x-torbel: &torbel
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    DATABASE_URL: postgres://torbel:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres/torbel
    REDIS_URL: redis://redis:6379/0
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Draining takes at most 25 s.
  stop_grace_period: 30s

x-server: &server
  <<: *torbel
  command: ["serve", "--host", "0.0.0.0", "--port", "8000", "--json"]
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/readyz", timeout=4)
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  caddy:
    image: caddy:2
    # It is given no secret.
    environment:
      TORBEL_URL: ${TORBEL_URL:?Set it in deploy/.env}
      TORBEL_SERVERS: server-1:8000 server-2:8000
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped

  server-1: *server
  server-2: *server

  worker:
    <<: *torbel
    command: ["worker", "--json"]

  postgres:
    image: postgres:17
    # Each of our processes may take 24 connections.
    command: postgres -c max_connections=200
    environment:
      POSTGRES_USER: torbel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U torbel
      interval: 2s
      start_period: 60s
    shm_size: 256mb
    restart: unless-stopped

  # It holds nothing that must last.
  redis:
    image: redis:7
    command: redis-server --save ""
    restart: unless-stopped

volumes:
  certificates:
  database:
  home:
