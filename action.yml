name: Assay
description: Review a pull request, and say only what can be backed up.
inputs:
  model:
    description: A model route, such as anthropic:NAME. Its key goes in `env`. Without one, only the checks run.
    default: ""
  preset:
    description: A preset, if not the one in the base's .assay.toml.
    default: ""
  verdict:
    description: The posted event (comment, request_changes, approve or auto).
    default: ""
  fail-on:
    description: Fail the job when a shown finding is this severe.
    default: ""
  post:
    description: Whether to post the review. The job summary and annotations are written either way.
    default: "true"
  token:
    description: A token that can read contents and write pull requests.
    default: ${{ github.token }}
outputs:
  verdict:
    description: The recommendation (approve, comment or request_changes).
    value: ${{ steps.review.outputs.verdict }}
  coverage:
    description: complete, partial, static_only or failed.
    value: ${{ steps.review.outputs.coverage }}
  url:
    description: The posted review, if any.
    value: ${{ steps.review.outputs.url }}
  sarif:
    description: The path of a SARIF file with the shown findings, for code scanning.
    value: ${{ steps.review.outputs.sarif }}
runs:
  using: composite
  steps:
    # Both steps leave the workspace first: Python would import a pull request's files from there.
    - name: Install Assay
      shell: bash
      env:
        INPUT_MODEL: ${{ inputs.model }}
      run: |
        extras=checks
        for cloud in bedrock azure; do
          if echo "$INPUT_MODEL $ASSAY_MODEL $ASSAY_SMALL_MODEL $ASSAY_FALLBACK_MODEL" | grep -qi "$cloud *:"; then
            extras="$extras,$cloud"
          fi
        done
        cd "$RUNNER_TEMP"
        if [ "$RUNNER_OS" = Windows ]; then python=python scripts=Scripts; else python=python3 scripts=bin; fi
        "$python" -m venv assay
        "assay/$scripts/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "${GITHUB_ACTION_PATH}[$extras]"
    - name: Review
      id: review
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_PRESET: ${{ inputs.preset }}
        INPUT_VERDICT: ${{ inputs.verdict }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        POST: ${{ inputs.post }}
      run: |
        cd "$RUNNER_TEMP"
        # An input that is not given leaves the workflow's own variable alone.
        export ASSAY_MODEL="${INPUT_MODEL:-$ASSAY_MODEL}" ASSAY_PRESET="${INPUT_PRESET:-$ASSAY_PRESET}"
        export ASSAY_VERDICT="${INPUT_VERDICT:-$ASSAY_VERDICT}" ASSAY_FAIL_ON="${INPUT_FAIL_ON:-$ASSAY_FAIL_ON}"
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; else scripts=bin; fi
        ASSAY_HOME="$RUNNER_TEMP/assay-home" "assay/$scripts/assay" action --post="$POST"
