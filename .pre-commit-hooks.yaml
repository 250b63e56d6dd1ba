- id: cohpipe
  name: cohpipe check
  description: Find the sentences at which a document does not hold together.
  entry: cohpipe check
  language: python
  files: (?i)\.(md|markdown|mdx|rst|tex)$
  require_serial: true  # one process, so the model is loaded once
