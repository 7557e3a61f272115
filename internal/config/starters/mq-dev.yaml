# MQ Gateway. Every key is described in docs/configuration.md.
#
# This file fits IBM's MQ developer container, started with MQ_QMGR_NAME=QM1 and port 1414 published.
# Set MQ_APP_PASSWORD to the password of the container's user "app".
# The mqi driver needs IBM's client, and a gateway built with -tags ibmmq.

data_dir: ./data
listen:
  stomp: 127.0.0.1:61613
  http: 127.0.0.1:8080

queues:
  inbox: {}
  replies: {}

aliases:
  orders:
    target: DEV.QUEUE.1@mq

foreign_buses:
  mq:
    link:
      driver: mqi
      address: 127.0.0.1:1414
      queue_manager: QM1
      channel: DEV.APP.SVRCONN
      user: app
      password: ${MQ_APP_PASSWORD}
      return_queue: DEV.QUEUE.3   # brings replies and reports back to local queues
      # For once-only delivery: DEFINE QLOCAL(DEV.GATEWAY.SYNC), then
      # sync_queue: DEV.GATEWAY.SYNC
    inbound:
      - from: DEV.QUEUE.2
        to: inbox
