# Deputy and its MongoDB. Settings come from .env; see docs/install.md.
name: deputy

services:
  deputy:
    build: .
    env_file: .env
    environment:
      MONGODB_URI: mongodb://deputy:${MONGODB_PASSWORD:?put one in .env, from `openssl rand -hex 32`}@mongodb/deputy?authSource=admin
      DEPUTY_SECRET_KEY: ${DEPUTY_SECRET_KEY:?put one in .env, from `openssl rand -hex 32`}
      DEPUTY_MANIFESTS: /manifests
      HOST: 0.0.0.0
      PORT: "3000"
    volumes:
      - ./team:/manifests:ro
      - data:/data
    ports:
      - 127.0.0.1:3000:3000
    depends_on:
      mongodb:
        condition: service_healthy
    # Reaps the children of MCP servers' programs.
    init: true
    # A write that is under way is seen through.
    stop_grace_period: 60s
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  mongodb:
    image: mongo:8.0
    environment:
      MONGO_INITDB_ROOT_USERNAME: deputy
      MONGO_INITDB_ROOT_PASSWORD: ${MONGODB_PASSWORD:?put one in .env, from `openssl rand -hex 32`}
    volumes:
      - mongodb:/data/db
    healthcheck:
      # By its name, since the server that the image runs while it sets itself up listens on loopback alone.
      test: [CMD, mongosh, --quiet, --host, mongodb, --eval, "db.runCommand({ ping: 1 })"]
      interval: 10s
      start_period: 30s
    restart: unless-stopped

volumes:
  data:
  mongodb:
