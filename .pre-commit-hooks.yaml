- id: assay
  name: Assay
  description: Review what is staged, and stop the commit on a major finding.
  entry: assay review --staged
  args: [--fail-on, major]
  language: python
  pass_filenames: false
  require_serial: true
  stages: [pre-commit]
