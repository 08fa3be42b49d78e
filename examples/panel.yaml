# Needs a model (docs/models.md):
#   fermata run examples/panel.yaml --input 'Drop the orders table on Friday evening'
name: panel
description: Three reviewers judge a proposal at once, and the majority decides.

roles:
  - id: security
    system_prompt: You review proposals for security risks.
  - id: operations
    system_prompt: You review proposals for their effect on running systems.
  - id: finance
    system_prompt: You review proposals for their cost.

steps:
  - id: review
    type: parallel
    parameters:
      workers: [security, operations, finance]
      sub_param_prompt_prefix: Begin with the word APPROVE or REJECT, then give your reason in one sentence.
      vote_step_type: vote
      # Each reviewer's first word is its vote.
      vote_param_label_source: output
    branches:
      agreed: accepted
      _default: declined

  - id: accepted
    type: assign
    parameters:
      value: 'Accepted by ${steps.review.annotations.vote.agreement.label_count.approve} of 3. ${input}'
    next: ''

  - id: declined
    type: assign
    parameters:
      value: 'Declined (${steps.review.annotations.vote.agreement.reason}).'
