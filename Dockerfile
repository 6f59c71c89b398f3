FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY . .
RUN sh deploy/image/build.sh

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app .
RUN ln -s /app/deploy/image/spillway.js /usr/local/bin/spillway && install -d -o node -g node /data
ENV NODE_ENV=production SPILLWAY_DATA_DIR=/data
USER node
VOLUME /data
EXPOSE 7070
HEALTHCHECK --interval=5s --start-period=30s CMD ["node", "/app/deploy/image/health-check.js"]
ENTRYPOINT ["spillway"]
CMD ["serve"]
