version: 2
name: order
description: Charge for an order and ship it. If it cannot be shipped, give the money back.
runs_on: local
max_concurrent_runs: 10
input:
  type: object
  required: [item, cents]
  properties:
    item: { type: string }
    cents: { type: integer, minimum: 1 }
defaults: { retries: 3, retry_delay_ms: 1000 }
steps:
  charge:
    uses: A_SEND_REQUEST
    side_effects: [outbound, money]
    authority: shop
    idempotent: true # The shop honours the Idempotency-Key header, so a request may be repeated.
    with:
      url: http://127.0.0.1:8802/charges
      json: { cents: { $ref: input.cents } }
    undo:
      uses: A_SEND_REQUEST
      side_effects: [outbound, money]
      authority: shop
      idempotent: true
      with:
        url: http://127.0.0.1:8802/refunds
        json: { charge: { $ref: steps.charge.output.body.id } }

  ship:
    uses: A_SEND_REQUEST
    needs: [charge]
    authority: shop
    idempotent: true
    with:
      url: http://127.0.0.1:8802/shipments
      json: { item: { $ref: input.item } }
result:
  charge: { $ref: steps.charge.output.body.id }
  shipment: { $ref: steps.ship.output.body.id }
