# Needs a model (docs/models.md):
#   fermata run examples/summary.yaml --input-file docs/architecture.md
name: summary
description: Summarises each section of a Markdown document at once, then merges the notes.

budget: { max_tokens: 200000 }

roles:
  - id: reader
    system_prompt: Note the key facts of this section in at most three bullet points.
  - id: editor
    system_prompt: You write plain, short summaries.

steps:
  - id: summarise
    type: map_reduce
    parameters:
      delimiter: '"\n## "'
      max_concurrent_workers: 5
      map_target_role: reader
      reduce_target_role: editor
      reduce_prompt_prefix: 'Merge these notes into one paragraph:'
