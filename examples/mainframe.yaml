# yaml-language-server: $schema=../docs/gateway.schema.json
#
# A CICS or batch program on z/OS reads fixed-layout records. It knows nothing of MQRFH2, so it
# gets the body alone, in EBCDIC.
#
#   gateway sim --listen 127.0.0.1:11414 --name CSQ1 --queue PAY.REQUEST --queue PAY.STATEMENT --queue GATEWAY.SYNC
#   gateway explain -c examples/mainframe.yaml --to payments --body 'PAY0000012500EUR'

queues:
  statements: {}
  payments.failed: {}

aliases:
  payments:
    target: PAY.REQUEST@mainframe

foreign_buses:
  mainframe:
    link:
      driver: sim                 # for the real one: mqi, with channel, user and password
      address: 127.0.0.1:11414
      queue_manager: CSQ1
      sync_queue: GATEWAY.SYNC    # each payment arrives once only
    destination_defaults:
      include_rfh2: false
      body: text
    transport:
      ccsid: 500
      encoding: zos
      persistence: persistent
    destinations:
      PAY.REQUEST:
        max_depth: 100000         # waiting here while the mainframe is down
        exception_destination: payments.failed
        producer_may_override_reliability: false
    inbound:
      - from: PAY.STATEMENT
        to: statements
