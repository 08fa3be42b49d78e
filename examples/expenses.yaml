# Needs no API key:
#   fermata run examples/expenses.yaml --input-file examples/expenses.csv
name: expenses
description: Totals a CSV of expenses by category, to the cent.

steps:
  - id: has_header
    type: guard
    parameters: { check: regex, pattern: '(?i)^[^\n]*amount' }

  # A tool call is a Temporal activity. This tool runs JavaScript in a sandbox.
  - id: read_csv
    type: tool_call
    parameters:
      tool: code_execute
      arguments:
        language: javascript
        code: |
          const lines = "${json(input)}".split(/\r?\n/).filter((line) => line.trim());
          const cells = (line) =>
            [...(line + ',').matchAll(/\s*(?:"((?:[^"]|"")*)"|([^,]*?))\s*,/gy)].map(([, quoted, bare]) => quoted ?? bare);
          const [header, ...rows] = lines.map(cells);
          for (const name of ['category', 'amount']) {
            if (!header.some((cell) => cell.toLowerCase() === name)) throw new Error('no comma-separated column is named ' + name);
          }
          const records = rows.filter((row) => row.some(Boolean)).map((row) => {
            if (row.length !== header.length) throw new Error('this row does not fit the header: ' + row);
            return Object.fromEntries(header.map((name, i) => [name.toLowerCase(), row[i]]));
          });
          console.log(JSON.stringify(records));

  - id: rows
    type: transform
    parameters: { op: json_parse, path: output.stdout }

  - id: by_category
    type: transform
    parameters: { op: group_by, key: category, aggregate: sum, value: amount }

  - id: report
    type: transform
    op: template
    template: |-
      {{~ total = 0; for group in data; total = total + group.value ~}}
      {{ group.key }}: {{ group.value }}
      {{~ end ~}}
      Total: {{ total }}
