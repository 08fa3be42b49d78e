# Needs a model (docs/models.md). The tools come from the fermata.yaml beside this file:
#   fermata run examples/research/research.yaml --config examples/research/fermata.yaml \
#     --input 'What may repeat after a crash?'
name: research
description: An agent reads Fermata's manual with file tools, and answers with its sources.

budget: { max_tokens: 300000 }

roles:
  - id: researcher
    system_prompt: >-
      Answer from the files that you can reach with your tools, and from nothing else.
      List the folder first, then read the files that look relevant.
    # The server can also write files. This role is not shown those tools, and cannot call them.
    allowed_tools: [list_allowed_directories, list_directory, read_text_file]
    max_tool_rounds: 12

steps:
  - id: investigate
    type: llm_call
    role: researcher
    parameters:
      output_schema:
        type: object
        required: [answer, sources]
        additionalProperties: false
        properties:
          answer: { type: string }
          sources: { type: array, items: { type: string } }

  - id: present
    type: transform
    op: template
    template: |-
      {{ data.answer }}

      Sources:
      {{- for source in data.sources }}
      - {{ source }}
      {{- end }}
