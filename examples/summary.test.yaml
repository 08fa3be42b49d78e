workflow: ./summary.yaml
cases:
  - name: each section is read, and the notes are merged
    input: &document "# Tides\nThe moon pulls.\n## Winds\nThe sun heats."
    mocks:
      summarise: [{ output: '- moon' }, { output: '- sun' }]
      summarise_reduce: { output: The moon and the sun move the sea. }
    expect:
      requests: { summarise_reduce: "- moon\n---\n- sun" }
      output: The moon and the sun move the sea.

  - name: nothing is merged once the budget is spent
    input: *document
    mocks:
      summarise: { output: '- a note', tokens: 100000 }
    expect:
      error: BUDGET_EXCEEDED
      calls: { summarise_reduce: 0 }
