FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
# No script runs yet: `prepare` needs the sources, and this layer should outlive changes to them.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/manifests manifests
COPY --from=build /app/dist dist
RUN chmod +x dist/src/cli/main.js \
  && ln -s /app/dist/src/cli/main.js /usr/local/bin/deputy \
  && install -d -o node -g node /data

# The image has no mongod, so MONGODB_URI and DEPUTY_SECRET_KEY are needed.
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
# The user `node`, by number, which Kubernetes needs for runAsNonRoot.
USER 1000:1000
WORKDIR /data
EXPOSE 3000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["deputy"]
CMD ["start"]
