# yaml-language-server: $schema=../docs/gateway.schema.json
#
# A Java application uses IBM MQ classes for JMS. Headers and typed properties travel in the MQRFH2,
# so its selectors work on what we send, and we route on the properties that it sets.
#
#   gateway sim --listen 127.0.0.1:11414 --queue ORDERS.IN --queue ORDERS.EVENTS
#   gateway explain -c examples/jms-peer.yaml --to orders -H region=EU --body '{"order_id": "A-1007"}'

queues:
  refunds: {}
  shipments: {}

aliases:
  orders:
    target: ORDERS.IN@head-office

foreign_buses:
  head-office:
    link:
      driver: sim
      address: 127.0.0.1:11414
      queue_manager: QM1
    destination_defaults:
      context:
        site: london
    inbound:
      - from: ORDERS.EVENTS
        when: properties.kind == "refund"
        to: refunds
      - from: ORDERS.EVENTS
        to: shipments

transport_map_files:
  - maps/*.yaml
