FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && node scripts/build-console.js && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
# Temporal's client checks TLS against the system's certificates.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY --from=build /app/examples /app/examples
RUN ln -s /app/dist/cli/main.js /usr/local/bin/fermata && install -d -o node -g node /data
ENV NODE_ENV=production FERMATA_DATA_DIR=/data
USER node
WORKDIR /etc/fermata
ENTRYPOINT ["fermata"]
CMD ["worker"]
