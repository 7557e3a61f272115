# yaml-language-server: $schema=../../docs/gateway.schema.json
#
# Both gateways of the example run this file. Only their ports differ.

listen:
  stomp: ${STOMP_PORT:-61613}
  http: ${HTTP_PORT:-8080}

engines: 2
store:
  url: ${NATS_URL:-nats://127.0.0.1:4222,nats://127.0.0.1:4223,nats://127.0.0.1:4224}
  replicas: 3
  user: gateway
  password: ${NATS_PASSWORD:-example}

queues:
  orders: {}                   # on engine 1
  invoices: {engine: 2}
  work: {partitioned: true}    # on both
