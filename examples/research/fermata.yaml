mcp_servers:
  manual:
    command: npx
    args: [--yes, '@modelcontextprotocol/server-filesystem', ../../docs]
