# A saga with an approval. In this folder, with `node shop.js` running:
#   fermata run refund.yaml --input '{"order": "A-17", "amount": 250, "email": "buyer@example.com"}'
# The shop cannot mail an address at bounce.example, so one of those shows the rollback.
name: refund
description: Refunds an order, asking a manager above 100. If any step fails, the earlier ones are undone.

input_schema:
  type: object
  required: [order, amount, email]
  properties:
    order: { type: string }
    amount: { type: number, exclusiveMinimum: 0 }
    email: { type: string }

steps:
  - id: request
    type: assign
    parameters: { value: $input }

  - id: size
    type: switch
    parameters: { on: '${gt(steps.request.json.amount, 100)}' }
    branches: { 'true': manager, _default: restock }

  - id: manager
    type: human_approval
    parameters:
      prompt: Refund ${steps.request.json.amount} for order ${steps.request.json.order}?
      timeout: 604800 # A week, after which it counts as rejected.
    next: restock

  - id: restock
    type: http_post
    input: ${request}
    parameters: { connector: shop, path: /restock }
    compensation: undo_restock

  - id: pay
    type: http_post
    input: ${request}
    parameters: { connector: shop, path: /refunds }
    compensation: undo_pay

  - id: mail
    type: http_post
    input: ${request}
    parameters: { connector: shop, path: /mail }
    retry: { max_attempts: 2, delay_ms: 500 }

  - id: done
    type: assign
    parameters: { value: 'Refunded order ${steps.request.json.order} as ${steps.pay.json.id}.' }

  # A compensation runs only in a rollback. Its input is the output of the step that it undoes.
  - id: undo_restock
    type: http_post
    parameters: { connector: shop, path: /restock/cancel }

  - id: undo_pay
    type: http_post
    parameters: { connector: shop, path: /refunds/cancel }
