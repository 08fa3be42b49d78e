workflow: ./submit.yaml
cases:
  - name: a submitted job gets a schedule of its own
    input: render the annual report
    mocks:
      job: { output: { id: j1 } }
    expect:
      requests:
        job: { task: render the annual report }
        watch: { scheduleId: poll-j1, enabled: true }
      output: poll-j1
