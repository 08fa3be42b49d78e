workflow: ./expenses.yaml
cases:
  - name: the chart is drawn from exact totals
    input:
      - { category: meals, amount: 0.10 }
      - { category: meals, amount: 0.20 }
    mocks:
      chart: { output: { success: true, output: { stdout: 'meals 0.30 ###' } } }
    expect:
      requests: { chart: '0.30' }
      output: 'meals 0.30 ###'

  - name: an expense without an amount is refused
    input: [{ category: meals }]
    expect:
      error: { code: INVALID_INPUT, message: amount }
      calls: { chart: 0 }
