fixtures:
  - name: an order that ships stays paid
    input: { item: teapot, cents: 2500 }
    steps:
      charge: { output: { status: 201, headers: {}, body: { id: charge-1 } } }
      ship: { output: { status: 201, headers: {}, body: { id: shipment-1 } } }
    expect:
      output: { charge: charge-1, shipment: shipment-1 }
      undone: []

  - name: an order that cannot ship is refunded
    input: { item: teapot, cents: 2500 }
    steps:
      charge: { output: { status: 201, headers: {}, body: { id: charge-1 } } }
      ship: { error: out of stock }
      charge.undo: { output: { status: 201, headers: {}, body: { id: refund-1 } } }
    expect:
      undone: [charge]
      steps:
        charge.undo:
          input: { url: "http://127.0.0.1:8802/refunds", json: { charge: charge-1 } }

  - name: a card that is declined is not refunded
    input: { item: teapot, cents: 2500 }
    steps:
      charge: { error: declined }
    expect:
      steps: { charge: failed, ship: skipped }
      undone: []
