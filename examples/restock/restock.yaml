# From this folder: fermata run restock.yaml --input-file stock.json
# It is pure, so independent steps run at once and a second run is answered from the cache.
name: restock
summary: Works out what to order for the bins that are below a level.
pure: true
input_schema:
  type: object
  properties:
    level: { type: integer }
    bins: { type: array }
  required: [level, bins]
steps:
  - id: low
    type: transform
    op: { op: filter_lt, from: { ref: input, path: [bins] }, path: [qty], than: { ref: input, path: [level] } }

  - id: order
    type: tool
    tool: packs_to_order
    args:
      bins: { ref: step, id: low }
      level: { ref: input, path: [level] }

  - id: empty
    type: transform
    op: { op: filter_eq, from: { ref: step, id: low }, path: [qty], equals: 0 }

  - id: urgent
    type: transform
    op: { op: pluck, from: { ref: prev }, path: [sku] }

  - id: report
    type: transform
    op:
      op: template_object
      fields:
        order: { ref: step, id: order }
        urgent: { ref: step, id: urgent }
