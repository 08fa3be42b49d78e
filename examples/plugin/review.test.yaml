workflow: ./review.yaml
cases:
  - name: a short draft is measured
    input: Short and sweet.
    mocks:
      check: { branch: within, output: Short and sweet. }
      measure: { output: { words: 3, minutes: 1 } }
    expect:
      requests: { measure: { text: Short and sweet. } }
      output: { minutes: 1 }

  - name: a long draft is turned down
    mocks:
      check: { branch: over, annotations: { words: 80 } }
    expect:
      output: 'Too long: 80 words.'
