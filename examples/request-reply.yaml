# yaml-language-server: $schema=../docs/gateway.schema.json
#
# Requests in both directions. Ours name a local queue as reply-to; MQ sees the return queue in
# ReplyToQ, and the gateway brings each reply back. Theirs arrive with a reply-to that we can send to.
#
#   gateway sim --listen 127.0.0.1:11414 --queue QUOTE.REQUEST --queue STOCK.REQUEST --queue GATEWAY.RETURN
#   gateway explain -c examples/request-reply.yaml --to quotes -H producer=pricing --body EURUSD

queues:
  quotes.replies: {}
  stock.requests: {}

aliases:
  quotes:
    target: QUOTE.REQUEST@head-office
    default_reliability: reliable-nonpersistent   # a late quote is worthless

foreign_buses:
  head-office:
    link:
      driver: sim
      address: 127.0.0.1:11414
      queue_manager: QM1
      return_queue: GATEWAY.RETURN
      reply_retention: 10m
    inbound:
      - from: STOCK.REQUEST
        to: stock.requests

producers:
  pricing:
    reply_to: quotes.replies
    ttl: 30s
