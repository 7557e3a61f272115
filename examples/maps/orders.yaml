# yaml-language-server: $schema=../../docs/gateway.schema.json
#
# The maps of jms-peer.yaml. Only the first that matches applies, so the second shares the first's
# values through YAML anchors.

transport_maps:
  - name: european-orders
    destination: ORDERS.*@head-office
    when: properties.region == "EU"
    mqmd:
      priority: 9
    jms: &headers
      type: order
      correlation_id: {expr: body.order_id}
    properties: &properties
      site: {expr: context.site}
      schema_version: {value: 2, type: i4}

  - name: other-orders
    destination: ORDERS.*@head-office
    jms: *headers
    properties: *properties
