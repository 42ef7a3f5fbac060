# Set POSTGRES_PASSWORD (letters and digits: it goes into a URL), then `docker compose up`.
name: sentinel

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-sentinel: &sentinel
  <<: *confined
  build: .
  read_only: true
  tmpfs: [/tmp]
  volumes: ["backups:/backups"]
  # A model on this machine is at http://host.docker.internal:PORT, and not at localhost.
  extra_hosts: ["host.docker.internal:host-gateway"]
  # Longer than twice the model's timeout, so that questions in flight can finish.
  stop_grace_period: 390s
  env_file:
    - path: sentinel.env
      required: false
  environment:
    SENTINEL_DATABASE_URL: postgresql://sentinel:${POSTGRES_PASSWORD:?Choose a password}@postgres/sentinel
    SENTINEL_REDIS_URL: redis://redis
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  api:
    <<: *sentinel
    command: [serve, --host, 0.0.0.0, --workers, "2", --no-jobs]
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *sentinel
    command: [worker]
    healthcheck: {disable: true}

  postgres:
    <<: *confined
    image: postgres:18
    user: postgres
    environment:
      POSTGRES_USER: sentinel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sentinel]
      interval: 2s
      retries: 30

  redis:
    <<: *confined
    image: redis:8
    user: redis
    command: [redis-server, --save, ""]

volumes:
  backups:
  postgres:
