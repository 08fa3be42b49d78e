# Nothing but idempotent writes, so the whole run may be one workflow task, and stored before Temporal has recorded it.
version: 2
name: brief-v2
steps:
  - { id: open, type: http, connector: shop, method: POST, path: /open, body: '${{ input }}', idempotent: true }
  - { id: first, type: http, connector: shop, method: POST, path: /tag-a1, body: '${{ open.body }}', idempotent: true }
  - { id: last, type: http, connector: shop, method: POST, path: /close, body: '${{ first.body }}', idempotent: true }
