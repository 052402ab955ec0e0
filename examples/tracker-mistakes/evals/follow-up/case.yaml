schema_version: "1.1"
name: follow-up
description: News about an issue from earlier in the conversation becomes a comment on it.
context:
  history_file: history.jsonl
execution:
  prompt: It also happens with the PDF export. Add that to the issue.
graders:
  - name: comments-on-the-same-issue
    type: tool_used
    tool: mcp__issues__add_comment
    input_match: TRK-42
  - name: confirms
    type: llm
    criteria: PASS if the reply confirms that a comment was added to TRK-42. Otherwise FAIL.
