workflow: ./refund.yaml
cases:
  - name: a small refund needs no manager
    input: { order: A-17, amount: 40, email: buyer@example.com }
    mocks:
      restock: { output: { id: s1 } }
      pay: { output: { id: r1 } }
      mail: { output: ok }
    expect:
      output: Refunded order A-17 as r1.

  - name: a failed e-mail undoes the refund
    input: { order: A-17, amount: 250, email: buyer@example.com }
    mocks:
      restock: { output: { id: s1 } }
      pay: { output: { id: r1 } }
      mail: [{ error: busy }, { error: busy }]
      undo_pay: { output: ok }
      undo_restock: { output: ok }
    answers: { manager: { approved: true } }
    expect:
      status: failed
      sagaStatus: COMPENSATED_FAILED
      steps: [manager, restock, pay, mail, undo_pay, undo_restock]
      calls: { mail: 2 }

  - name: nothing is paid if nobody answers
    input: { order: A-17, amount: 250, email: buyer@example.com }
    answers: { manager: { timeout: true } }
    expect:
      status: failed
      calls: { pay: 0 }
