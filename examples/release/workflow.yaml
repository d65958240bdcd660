# yaml-language-server: $schema=../../workflow.schema.json
pawl: 1
name: release
description: Ships a version once its checks have passed and a person has agreed.
module: pipeline.ts
vars: { version: "", failures: 0, vulnerabilities: 0 }
on_error: rejected
initial: choosing
notify:
  use: local.post_to_chat
  with:
    text: >-
      ${{ result.reason == "approval" ? result.message : "A release needs a person." }}
      ${{ result.tool }} ${{ result.arguments }} ${{ result.link }}

states:
  choosing:
    instructions: Name the version to release.
    output:
      type: object
      properties: { version: { type: string, pattern: '^\d+\.\d+\.\d+(-\w+)?$' } }
      required: [version]
    set:
      version: ${{ result.version }}
    next: checking

  checking:
    kind: verification
    after: { 15m: timed_out }
    on_done: shipping
    regions:
      tests:
        initial: testing
        states:
          testing:
            steps:
              - use: local.run_tests
                each: { in: [linux, macos, windows], timeout: 20m }
                with: { version: "${{ vars.version }}", platform: "${{ item }}" }
                set:
                  failures: ${{ size(result.filter(run, run.outcome != "success")) }}
            next:
              - { when: vars.failures == 0, goto: tests_passed }
              - { when: vars.failures > 0, goto: tests_failed }
          tests_passed: { final: success }
          tests_failed: { final: failure }
      security:
        initial: auditing
        states:
          auditing:
            steps:
              - use: local.audit
                with: { version: "${{ vars.version }}" }
                set:
                  vulnerabilities: ${{ result.vulnerabilities }}
            next:
              - { when: vars.vulnerabilities == 0, goto: audit_passed }
              - { when: vars.vulnerabilities > 0, goto: audit_failed }
          audit_passed: { final: success }
          audit_failed: { final: failure }

  shipping:
    kind: processing
    steps:
      - use: local.deploy
        with: { version: "${{ vars.version }}" }
        approval: { by: operator, message: "All checks of ${{ vars.version }} have passed.", expires: 4h }
        undo: { use: local.deploy, with: { version: "${{ result.previous }}" } }
    next: released

  released: { final: success }
  rejected: { final: failure, instructions: "Tell the user why it was not released: ${{ error.message }}" }
  timed_out: { final: failure, instructions: Tell the user that the checks took too long. }

prove:
  - { calls: [local.deploy], approved: true }
  - { calls: [local.deploy], at_most: 1 }
