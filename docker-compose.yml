# Put POSTGRES_PASSWORD and REDIS_PASSWORD in a .env file first: there is no default for either. The nodes read every
# other variable from that file too.
#   docker compose up                      one node, on 127.0.0.1:7070
#   docker compose --profile cluster up    also two nodes behind a proxy, on 127.0.0.1:7080
name: spillway

x-node: &node
  build: .
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    postgres: { condition: service_healthy }
  env_file: .env
  environment: &variables # The ports below rely on these two, whatever .env says.
    SPILLWAY_HOST: 0.0.0.0
    SPILLWAY_PORT: '7070'
    # The password travels beside the URL, so that it may hold any character.
    DATABASE_URL: postgres://spillway@postgres:5432/spillway
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    SPILLWAY_ADMIN_TOKEN: ${SPILLWAY_ADMIN_TOKEN:-}
    SPILLWAY_PUBLIC_URL: ${SPILLWAY_PUBLIC_URL:-}
    SPILLWAY_TRUST_PROXY: ${SPILLWAY_TRUST_PROXY:-}

services:
  server:
    <<: *node
    ports: ['127.0.0.1:7070:7070']

  # These two publish no port, so a caller cannot go around the proxy and name its own address.
  second-server: &proxied
    <<: *node
    profiles: [cluster]
    environment:
      <<: *variables
      SPILLWAY_TRUST_PROXY: ${CLUSTER_TRUST_PROXY:-1}

  third-server: *proxied

  proxy:
    image: caddy:2
    profiles: [cluster]
    restart: unless-stopped
    depends_on: [second-server, third-server]
    environment:
      NODES: second-server:7070 third-server:7070
    ports: ['127.0.0.1:7080:7080']
    volumes: ['./deploy/Caddyfile:/etc/caddy/Caddyfile:ro']

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: spillway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=spillway]
      interval: 2s
      retries: 30
    volumes: ['database:/var/lib/postgresql/data']

  # For exact fleet limits. The SDKs use it; the server does not.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, '', --requirepass, '${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}']
    ports: ['127.0.0.1:6379:6379']

volumes:
  database:
