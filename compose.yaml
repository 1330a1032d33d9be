# The app with PostgreSQL. See docs/guides/hosting.md.
name: cap-explorer

services:
  app:
    build: .
    restart: unless-stopped
    mem_limit: 6g
    ports:
      - "${CAP_LISTEN:-127.0.0.1}:8501:8501"
    environment:
      CAP_DATABASE_URL: postgresql://cap@database/cap
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: ${CAP_DATABASE_PASSWORD:?choose a password for the database}
      # These are passed on only if they are set.
      CAP_ADMIN_PASSWORD:
      CAP_MODELS:
      CAP_MODEL_MEMORY:
      CAP_QUEUE_LIMIT:
      CAP_SHARE_RESULTS:
      CAP_STUDY_ONLY:
      HF_TOKEN:
    volumes:
      - home:/data
      - models:/models
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: cap
      POSTGRES_DB: cap
      POSTGRES_PASSWORD: ${CAP_DATABASE_PASSWORD:?choose a password for the database}
    volumes:
      - ratings:/var/lib/postgresql/data
    healthcheck:
      # By TCP, because the server that sets up a new database answers on its socket only.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=cap"]
      interval: 5s
      retries: 12

volumes:
  home:
  models:
  ratings:
