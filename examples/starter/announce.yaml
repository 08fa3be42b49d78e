# Needs no API key:
#   fermata run announce.yaml --input "Lunch is at noon."
name: announce
description: Publishes a short message at once, and asks an editor about a long one.

steps:
  - id: tidy
    type: transform
    parameters: { op: trim }

  - id: is_long
    type: conditional
    parameters: { condition: '${gt(length(input), 40)}' }
    branches: { true: editor, false: publish }

  - id: editor
    type: human_approval
    parameters:
      prompt: Publish this long message?
      timeout: 604800 # a week, in seconds
    next: publish

  - id: publish
    type: assign
    parameters: { value: 'Published: ${input}' }
