# One image for all the samples: each manifest in k8s/ picks its app with `workingDir` and `command`.
ARG BASE_IMAGE=node:22-slim

FROM ${BASE_IMAGE} AS dependencies
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

FROM dependencies AS runtime-dependencies
COPY scripts/keep-sample-dependencies.js scripts/
RUN node scripts/keep-sample-dependencies.js \
  && npm prune --omit=dev --omit=peer --ignore-scripts --no-audit --no-fund --loglevel=error

FROM dependencies AS build
COPY . .
# Types are checked by `npm run typecheck`.
RUN node node_modules/typescript/bin/tsc -p tsconfig.build.json --noCheck --declaration false \
  && node dist/scripts/bundle.js \
  && rm -r apps/*/src dist/libs dist/commonjs

FROM ${BASE_IMAGE}
ENV NODE_ENV=production
WORKDIR /app
COPY --from=runtime-dependencies /app/node_modules node_modules
COPY package.json ./
COPY --from=build /app/dist dist
# What is left there is each app's application*.yaml.
COPY --from=build /app/apps apps
WORKDIR /app/apps/consumer
# By number, so that the kubelet can verify `runAsNonRoot`.
USER 1000:1000
# No shell or npm in between, so that Node itself gets SIGTERM.
CMD ["node", "/app/dist/apps/consumer/src/main.js"]
