# Settings and secrets go in a file named .env beside this one. See docs/deployment.md.
services:
  assay:
    build: .
    restart: unless-stopped
    env_file: .env
    environment:
      ASSAY_DATABASE_URL: postgresql://assay@postgres/assay
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - data:/data
    stop_grace_period: 40s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: assay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=assay]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
