// What a new workflow starts as. Both run with no API key.
export const TEMPLATES = {
  text: `name: greeting
description: Greets someone, once a person agrees.

steps:
  - id: draft
    type: assign
    parameters: { value: 'Hello, \${input}!' }

  - id: review
    type: human_approval
    parameters: { prompt: Send this greeting? }
`,
  typed: `name: open-tickets
summary: Lists the titles of the tickets that are open.

input_schema:
  type: object
  required: [tickets]
  properties:
    tickets:
      type: array
      default: [{ title: Printer jam, open: true }]

steps:
  - id: open
    type: transform
    op:
      op: filter_eq
      from: { ref: input, path: [tickets] }
      path: [open]
      equals: true

  - id: titles
    type: transform
    op: { op: pluck, from: { ref: prev }, path: [title] }
`,
};
