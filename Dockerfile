FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN make build && mkdir /queue

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/_build/otelcol-agentcat /otelcol-agentcat
COPY --from=build --chown=10001:10001 /queue /var/lib/otelcol-agentcat
COPY configs/gateway.yaml /etc/otelcol-agentcat/config.yaml
USER 10001:10001
VOLUME /var/lib/otelcol-agentcat
# Events, gateway, own metrics, health.
EXPOSE 4330 4331 8888 13133
ENTRYPOINT ["/otelcol-agentcat"]
CMD ["--config=/etc/otelcol-agentcat/config.yaml"]
