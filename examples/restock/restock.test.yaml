workflow: ./restock.yaml
cases:
  - name: an empty bin is urgent
    input: { level: 20, bins: [{ sku: washer, qty: 0, pack: 50 }, { sku: nut, qty: 40, pack: 25 }] }
    mocks:
      order: { output: [{ sku: washer, packs: 1 }] }
    expect:
      status: completed
      output: { order: [{ sku: washer, packs: 1 }], urgent: [washer] }
