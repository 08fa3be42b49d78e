# Needs no API key:
#   fermata run examples/expenses.yaml --input-file examples/expenses.json
name: expenses
description: Totals expenses by category in exact decimals, and charts them.

input_schema:
  type: array
  minItems: 1
  items: { type: object, required: [category, amount] }

steps:
  - id: by_category
    type: transform
    parameters: { op: group_by, key: category, aggregate: sum, value: amount }

  # A tool call is a Temporal activity. This tool runs JavaScript in a sandbox.
  - id: chart
    type: tool_call
    parameters:
      tool: code_execute
      arguments:
        language: javascript
        code: |
          const totals = ${input}.sort((a, b) => b.value - a.value);
          for (const { key, value } of totals) {
            const bar = '#'.repeat(Math.max(0, (30 * value) / totals[0].value));
            console.log(key.padEnd(10), value.toFixed(2).padStart(8), bar);
          }

  - id: report
    type: assign
    parameters: { value: '${steps.chart.json.output.stdout}' }
