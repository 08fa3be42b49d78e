name: order
steps:
  - id: order
    type: assign
    parameters: { value: $input }
  - { id: reserve, type: http_post, parameters: { connector: shop, path: /reserve }, compensation: unreserve }
  - id: lock
    type: lease
    parameters: { key: '${steps.order.json.account}', on_conflict: wait, ttl_ms: 3600000, wait_timeout_ms: 3600000 }
  - { id: enter, type: http_post, input: '${order}', parameters: { connector: shop, path: /enter } }
  - { id: charge, type: http_post, parameters: { connector: shop, path: /charge }, compensation: refund }
  - { id: leave, type: http_post, parameters: { connector: shop, path: /leave } }
  - id: unlock
    type: lease
    parameters:
      action: release
      key: '${steps.order.json.account}'
      holder_token: '${lock}'
      generation: '${steps.lock.annotations.lease.generation}'
  - { id: manager, type: human_approval, input: '${order}' }
  - { id: pack, type: http_post, parameters: { connector: shop, path: /pack }, compensation: unpack }
  - { id: ship, type: http_post, parameters: { connector: shop, path: /ship } }

  - { id: unreserve, type: http_post, parameters: { connector: shop, path: /unreserve } }
  - { id: refund, type: http_post, parameters: { connector: shop, path: /refund } }
  - { id: unpack, type: http_post, parameters: { connector: shop, path: /unpack } }
