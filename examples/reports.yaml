# yaml-language-server: $schema=../docs/gateway.schema.json
#
# An audit trail. MQ reports each invoice's arrival (COA), delivery (COD), failure or expiry to one
# queue, which the gateway reads into `audit`. A report's `feedback` header says which it is, and
# its `correlation-id` is the invoice's `message-id`. On real MQ the link's user needs PUT and PASSID
# on that queue, and `gateway check --connect` tries both.
#
#   gateway sim --listen 127.0.0.1:11414 --queue INVOICES --queue HEARTBEATS --queue GATEWAY.REPORTS
#   gateway explain -c examples/reports.yaml --to INVOICES@head-office

queues:
  audit:
    max_bytes: 1GiB

foreign_buses:
  head-office:
    link:
      driver: sim
      address: 127.0.0.1:11414
      queue_manager: QM1
    transport:
      report:
        coa: plain
        cod: with-data
        exception: with-full-data
        expiration: with-full-data
      reply_to_queue: GATEWAY.REPORTS
      expiry: 24h
    destinations:
      HEARTBEATS:
        transport:
          report: none
          expiry: 30s
    inbound:
      - from: GATEWAY.REPORTS
        to: audit
