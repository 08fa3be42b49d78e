# From this folder: fermata run review.yaml --input "Short and sweet."
name: review
description: Checks a draft's length with a plug-in's step type, then calls the plug-in's tool.
steps:
  - id: check
    type: word_limit
    parameters: { max: 50 }
    branches: { over: too_long, within: measure }

  - id: too_long
    type: assign
    parameters:
      target: verdict
      value: 'Too long: ${steps.check.annotations.words} words.'
    next: ''

  - id: measure
    type: tool_call
    parameters:
      tool: reading_time
      arguments: { text: '${input}' }
