workflow: ./panel.yaml
cases:
  - name: two approvals of three accept
    input: Add an index
    mocks:
      review: [{ output: APPROVE. It is safe. }, { output: REJECT. It locks. }, { output: APPROVE. It is cheap. }]
    expect:
      output: Accepted by 2 of 3. APPROVE. It is safe.

  - name: a panel that rejects declines
    input: Drop the orders table
    mocks:
      review: { output: REJECT. Data would be lost. }
    expect:
      steps: [review, declined]
      calls: { review: 3 }
