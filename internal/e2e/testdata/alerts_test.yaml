# For `promtool test rules`.
rule_files: [../../../packaging/alerts.yaml]
tests:
  - name: a link that goes from one trouble to another alerts once for the cluster
    interval: 1m
    input_series:
      - {series: 'mqgateway_link_state{instance="a", link="mq", state="down"}', values: 1 1 1 0 0 0 0}
      - {series: 'mqgateway_link_state{instance="a", link="mq", state="stalled"}', values: 0 0 0 1 1 1 1}
      - {series: 'mqgateway_link_state{instance="b", link="mq", state="stalled"}', values: 0 0 0 1 1 1 1}
      - {series: 'mqgateway_link_state{instance="a", link="sound", state="running"}', values: 1x6}
      - {series: 'mqgateway_link_state{instance="a", link="sound", state="down"}', values: 0x6}
    alert_rule_test:
      - {alertname: GatewayLinkStuck, eval_time: 4m}
      - alertname: GatewayLinkStuck
        eval_time: 6m
        exp_alerts:
          - exp_labels: {link: mq, severity: critical}
            exp_annotations: {summary: Link mq is held up; gateway status says why}
  - name: the journal may grow old
    interval: 1m
    input_series:
      - {series: 'mqgateway_queue_oldest_age_seconds{queue="SYSTEM.JOURNAL", engine="1"}', values: '900'}
      - {series: 'mqgateway_queue_oldest_age_seconds{queue="orders", engine="1"}', values: '900'}
    alert_rule_test:
      - alertname: GatewayMessageOld
        eval_time: 0m
        exp_alerts:
          - exp_labels: {queue: orders, severity: warning}
            exp_annotations: {summary: A message has been on orders for over five minutes}
