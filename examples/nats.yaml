# yaml-language-server: $schema=../docs/gateway.schema.json
#
# NATS and MQ, both ways. Requests use core subjects, and either side's stock clients work unchanged.
# Payments use streams, so none is lost or repeated. The streams must exist:
#
#   nats-server --jetstream
#   nats stream add PAYMENTS --subjects 'payments.>' --defaults
#   nats stream add SETTLED --subjects settled --defaults
#   gateway sim --listen 127.0.0.1:11414 --queue QUOTE.REQUEST --queue STOCK.REQUEST --queue PAY.IN --queue PAY.OUT --queue GATEWAY.SYNC --queue GATEWAY.RETURN
#   gateway run -c examples/nats.yaml

foreign_buses:
  cloud:
    link:
      driver: nats
      address: nats://127.0.0.1:4222
    destinations:
      settled: {stream: SETTLED}
    inbound:
      - {from: "quotes.*", queue_group: gateways, to: QUOTE.REQUEST@head-office}
      - {from: "payments.>", stream: PAYMENTS, durable: gateway, to: PAY.IN@head-office}

  head-office:
    link:
      driver: sim
      address: 127.0.0.1:11414
      queue_manager: QM1
      sync_queue: GATEWAY.SYNC
      return_queue: GATEWAY.RETURN
    inbound:
      - {from: STOCK.REQUEST, to: stock.check@cloud}
      - {from: PAY.OUT, to: settled@cloud}
