# yaml-language-server: $schema=../docs/gateway.schema.json
#
# MQ with no IBM software on this machine, over its messaging REST API: orders go out, confirmations
# come back, and shipments come in. Text only, and at least once: see docs/rest.md.
#
#   gateway sim --listen 127.0.0.1:11414 --queue ORDERS --queue SHIPMENTS --queue GATEWAY.RETURN
#   gateway check -c examples/mq-over-rest.yaml --connect
#   gateway run -c examples/mq-over-rest.yaml
#   curl -d '{"order":7}' -H 'Content-Type: application/json' \
#     'http://127.0.0.1:8080/v1/destinations/orders/messages?reply-to=confirmations&correlation-id=order-7'

queues:
  confirmations: {}
  shipments: {}

aliases:
  orders:
    target: ORDERS@head-office

foreign_buses:
  head-office:
    link:
      driver: rest
      address: http://127.0.0.1:11414
      # A real queue manager wants TLS, and a user who has the MQWebUser role:
      # address: https://mq.example.com:9443
      # tls: {ca_file: mq-ca.pem}
      # user: app
      # password_file: mq-password
      queue_manager: QM1
      return_queue: GATEWAY.RETURN
    inbound:
      - from: SHIPMENTS
        to: shipments
