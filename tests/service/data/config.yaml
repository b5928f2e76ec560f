mode: polling
polling:
  intervalSeconds: 120
webhook:
  port: 3000
  path: /webhook
  secret: not-for-copying
github:
  token: ""
repos:
  - owner: acme
    repo: shop
  - owner: acme
    repo: docs
review:
  maxDiffLines: 8000
  skipDrafts: false
  maxRetries: 5
  debouncePeriodSeconds: 30
  commentTrigger: "^\\s*/review\\s*$"
  reviewTimeoutMs: 600000
  excludePaths:
    - "vendor/**"
  staleWorktreeMinutes: 60
