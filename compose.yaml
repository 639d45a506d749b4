# POSTGRES_PASSWORD=... docker compose up. The first start prints the keys.
services:
  adswitch:
    build: .
    read_only: true
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000"]
    environment:
      ADSWITCH_DATABASE: postgresql://adswitch@database/adswitch
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
      # A proxy on this host arrives from Docker's private networks.
      ADSWITCH_TRUSTED_PROXIES: 172.16.0.0/12,192.168.0.0/16
    depends_on:
      database: { condition: service_healthy }
  database:
    image: postgres:17
    restart: unless-stopped
    volumes: ["data:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: adswitch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U adswitch
      interval: 2s
      retries: 30
volumes:
  data:
