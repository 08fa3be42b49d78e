workflow: ./poll.yaml
cases:
  - name: an API that is down is checked again
    input: { job: j1, checks_left: 60 }
    mocks:
      job: { error: 503 Service Unavailable }
    expect:
      requests: { count_down: { enabled: true } }
      output: Job j1 is running

  - name: a finished job ends the schedule
    input: { job: j1, checks_left: 60 }
    mocks:
      job: { output: { status: done } }
    expect:
      requests: { count_down: { enabled: false } }
      output: Job j1 is done

  - name: so does the last check
    input: { job: j1, checks_left: 1 }
    mocks:
      job: { output: { status: running } }
    expect:
      requests: { count_down: { enabled: false } }
