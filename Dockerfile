FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY . .
# The modes are set here, since a checkout under a strict umask has files that only their owner can read.
RUN make _build/otelcol-agentcat \
 && install -D -m 755 _build/otelcol-agentcat /image/otelcol-agentcat \
 && install -D -m 644 configs/gateway.yaml /image/etc/otelcol-agentcat/config.yaml \
 && install -D -m 644 LICENSE /image/LICENSE \
 && internal/tools/licenses > _build/licenses \
 && install -m 644 _build/licenses /image/THIRD_PARTY_LICENSES \
 && install -d /image/var/lib /queue

FROM scratch
LABEL org.opencontainers.image.title="otelcol-agentcat" \
      org.opencontainers.image.description="OpenTelemetry Collector with AgentCat analytics for MCP servers" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/ /
COPY --from=build --chown=10001:10001 /queue /var/lib/otelcol-agentcat
# For a container with 2 GiB. Go then collects garbage before memory_limiter would refuse events.
ENV GOMEMLIMIT=1200MiB
# docker stop kills after 10 s. Calls get half of that, and the rest is for putting their events on disk.
ENV AGENTCAT_SHUTDOWN_GRACE=5s
USER 10001:10001
VOLUME /var/lib/otelcol-agentcat
# Events, gateway, own metrics, health.
EXPOSE 4330 4331 8888 13133
ENTRYPOINT ["/otelcol-agentcat"]
CMD ["--config=/etc/otelcol-agentcat/config.yaml"]
