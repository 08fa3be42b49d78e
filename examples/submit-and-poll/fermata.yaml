# Waits for a slow job with no run left open. In this folder:
#   node jobs.js &
#   fermata dev --workflows workflows &
#   fermata run submit --input "render the annual report"
#   fermata schedules list
connectors:
  - name: jobs
    type: http
    http: { baseUrl: 'http://127.0.0.1:9100', allowedMethods: [GET, POST], allowedPaths: ['/jobs/*'] }
