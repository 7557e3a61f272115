# yaml-language-server: $schema=../docs/gateway.schema.json
#
# ActiveMQ and MQ, both ways, with replies. ActiveMQ makes its queues on first use. It listens for
# STOMP on 61614 here, since the gateway has 61613.
#
#   gateway sim --listen 127.0.0.1:11414 --queue ORDERS --queue SHIPMENTS --queue GATEWAY.SYNC --queue GATEWAY.RETURN
#   gateway run -c examples/activemq.yaml

foreign_buses:
  warehouse:
    link:
      driver: stomp
      address: 127.0.0.1:61614
      return_queue: gateway.return
    inbound:
      - {from: orders, to: ORDERS@head-office}

  head-office:
    link:
      driver: sim
      address: 127.0.0.1:11414
      queue_manager: QM1
      sync_queue: GATEWAY.SYNC
      return_queue: GATEWAY.RETURN
    inbound:
      - {from: SHIPMENTS, to: shipments@warehouse}
